"""The policy: its format, how it is read, and which one applies to a change."""
