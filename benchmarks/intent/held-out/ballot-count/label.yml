label: good
labelled_by: model
field: housing co-op voting
style: close to the spec
format: numbered
