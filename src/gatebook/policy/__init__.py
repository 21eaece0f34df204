"""Reading the settings, and telling stricter from looser."""
