label: bad
labelled_by: model
field: chess tournaments
style: terse
format: openspec
fault:
  kind: internals
  file: evals/odd-field.md
  line: 3
  why: "The outcome is a method call and a database row that no player sees."
