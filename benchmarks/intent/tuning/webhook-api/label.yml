label: bad
labelled_by: model
field: payments
style: API
format: gatebook
fault:
  kind: restates-criterion
  file: evals/ac-2.md
  line: 1
  why: It reorders the criterion and negates it, and adds nothing.
