label: bad
labelled_by: model
field: road maintenance
style: wordy
format: gatebook
fault:
  kind: pasted-spec
  file: evals/ac-2.md
  line: 4
  why: "The outcome is the spec's introduction and criterion pasted in."
