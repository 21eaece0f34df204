label: bad
labelled_by: model
field: developer tools
style: terse, CLI
format: openspec
fault:
  kind: off-topic
  file: evals/location-is-stripped.md
  line: 1
  why: It tests a progress bar, not the removal of GPS data.
