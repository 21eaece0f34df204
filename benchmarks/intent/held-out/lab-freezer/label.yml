label: bad
labelled_by: model
field: laboratory samples
style: close to the spec
format: numbered
fault:
  kind: off-topic
  file: evals/ac-3.md
  line: 3
  why: "It tests a colour theme rather than the check-out record."
