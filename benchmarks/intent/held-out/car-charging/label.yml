label: bad
labelled_by: model
field: electric vehicle charging
style: paraphrase
format: gatebook
fault:
  kind: wrong-outcome
  file: evals/ac-2.md
  line: 5
  why: "It expects a fee within the 15 minutes that the spec makes free."
