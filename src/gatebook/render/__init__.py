"""A report in each output format. Renderers know only findings, never gates."""
