"""Specs and evals, from Markdown to what the score needs."""
