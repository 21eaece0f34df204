label: good
labelled_by: model
field: network operations
style: terse, CLI
format: gatebook
