"""The seam to language models: one protocol, and the backends that fit it."""
