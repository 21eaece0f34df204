label: good
labelled_by: model
field: sea kayaking
style: terse
format: openspec
