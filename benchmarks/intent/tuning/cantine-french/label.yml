label: good
labelled_by: model
field: school meals
style: French
format: gatebook
