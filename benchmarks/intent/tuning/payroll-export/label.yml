label: bad
labelled_by: model
field: payroll
style: wordy
format: kiro
fault:
  kind: internals
  file: evals/ac-1.2.md
  line: 5
  why: It checks a database column that no clerk sees.
