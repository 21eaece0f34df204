"""The system spec: what the product already does, and whether a spec and its evals agree with it."""
