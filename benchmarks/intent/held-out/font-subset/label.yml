label: bad
labelled_by: model
field: typography
style: CLI
format: gatebook
fault:
  kind: no-failure
  file: evals/ac-3.md
  line: 14
  why: "The failure section gives no condition under which the eval fails."
