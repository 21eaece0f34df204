label: bad
labelled_by: model
field: window fitting
style: terse
format: table
fault:
  kind: placeholder
  file: evals/ac-3.md
  line: 5
  why: "The expected contents were never filled in."
