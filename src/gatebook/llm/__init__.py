"""The interface to language models, and the backends that implement it."""
