label: good
labelled_by: model
field: subtitling
style: CLI
format: gatebook
