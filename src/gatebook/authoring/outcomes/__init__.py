"""Recording how a task went."""
