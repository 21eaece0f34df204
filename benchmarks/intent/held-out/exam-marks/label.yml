label: bad
labelled_by: model
field: school assessment
style: HTTP API
format: table
fault:
  kind: anti-pattern-missed
  file: spec.md
  line: 15
  why: "No eval catches simultaneous edits overwriting each other."
