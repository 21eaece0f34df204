label: good
labelled_by: model
field: agriculture
style: wordy, paraphrase
format: kiro
