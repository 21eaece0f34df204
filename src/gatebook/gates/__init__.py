"""One package for each gate: its rules, formats, settings and scoring."""
