"""What a skill's Python does, as far as its syntax shows. Nothing here runs it."""
