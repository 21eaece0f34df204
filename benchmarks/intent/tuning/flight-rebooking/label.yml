label: good
labelled_by: model
field: air travel
style: heavy paraphrase
format: gatebook
