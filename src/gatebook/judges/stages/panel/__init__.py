"""Four reviewers with conflicting mandates harden a rubric."""
