label: bad
labelled_by: model
field: beekeeping
style: close to the spec
format: kiro
fault:
  kind: restates-criterion
  file: evals/ac-1.2.md
  line: 3
  why: "The outcome only repeats the criterion."
