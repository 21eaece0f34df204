label: good
labelled_by: model
field: swimming pools
style: HTTP API
format: table
