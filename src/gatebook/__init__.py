"""The merge gate for repositories that AI agents write to."""

__version__ = "0.2.0"
