label: bad
labelled_by: model
field: blood donation
style: close to the spec
format: numbered
fault:
  kind: missing-eval
  file: spec.md
  line: 7
  why: "The certificate criterion has no eval."
