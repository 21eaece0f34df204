"""Trees and history. The only code that calls git."""
