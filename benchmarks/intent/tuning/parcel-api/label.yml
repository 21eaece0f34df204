label: good
labelled_by: model
field: logistics
style: API
format: openspec
