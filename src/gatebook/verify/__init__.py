"""`gatebook verify`: recomputing evidence from git."""
