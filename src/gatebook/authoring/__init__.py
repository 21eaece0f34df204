"""Code that writes to users' files."""
