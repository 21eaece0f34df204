"""The six stages of building a judge."""
