"""Predicting a task, reflecting on it, and the trends of the records."""
