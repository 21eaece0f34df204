label: bad
labelled_by: model
field: theatre wardrobe
style: paraphrase
format: gatebook
fault:
  kind: journey-gap
  file: spec.md
  line: 17
  why: "No eval follows the journey of returning and mending garments."
