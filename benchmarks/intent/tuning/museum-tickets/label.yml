label: bad
labelled_by: model
field: culture
style: plain
format: spec-kit
fault:
  kind: vague
  file: evals/ac-1.2.md
  line: 1
  why: It names the topic and nothing that anyone could observe.
