label: bad
labelled_by: model
field: bicycle repair
style: paraphrase
format: gatebook
fault:
  kind: vague
  file: evals/ac-3.md
  line: 5
  why: "The outcome names no message, price or anything else one could check."
