label: bad
labelled_by: model
field: ski resorts
style: paraphrase
format: spec-kit
fault:
  kind: duplicate
  file: evals/ac-1.3.md
  line: 4
  why: "It is the second eval lightly reworded, so blocking a lost card is untested."
