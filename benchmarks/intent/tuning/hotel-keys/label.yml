label: bad
labelled_by: model
field: hospitality
style: plain
format: gatebook
fault:
  kind: anti-pattern-missed
  file: spec.md
  line: 13
  why: No eval would fail on a fee for a card, though all of them speak of the guest.
