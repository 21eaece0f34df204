label: good
labelled_by: model
field: media
style: plain
format: spec-kit
