"""Running a skill's contract tests for real. Only `--run-tests` comes here."""
