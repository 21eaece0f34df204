label: good
labelled_by: model
field: ceramics
style: close to the spec
format: kiro
