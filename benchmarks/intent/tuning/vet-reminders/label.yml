label: bad
labelled_by: model
field: veterinary care
style: paraphrase
format: gatebook
fault:
  kind: duplicate
  file: evals/ac-3.md
  line: 1
  why: It is the second eval with a few words changed, so opting out is untested.
