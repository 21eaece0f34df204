"""Writing, scoring and overriding a spec's evals."""
