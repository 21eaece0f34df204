"""`--run-tests`: running a skill's contract tests, first as it stands and then on mutants of its logic."""
