"""Strict readers of users' files, with line numbers and limits."""
