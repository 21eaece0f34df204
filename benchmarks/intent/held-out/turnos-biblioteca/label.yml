label: good
labelled_by: model
field: libraries
style: Spanish
format: gatebook
