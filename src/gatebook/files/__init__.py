"""Writing users' files: locked appends, atomic writes and repairs."""
