"""The offline score: word overlap and structure, with a finding for every point lost."""
