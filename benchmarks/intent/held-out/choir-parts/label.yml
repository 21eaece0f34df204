label: good
labelled_by: model
field: choral music
style: wordy
format: spec-kit
