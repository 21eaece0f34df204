"""Writing users' files: locked appends, atomic writes, repairs and edits to YAML."""
