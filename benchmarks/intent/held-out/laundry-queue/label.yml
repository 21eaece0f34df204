label: good
labelled_by: model
field: laundromats
style: paraphrase
format: gatebook
