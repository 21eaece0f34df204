"""The offline score, from word overlap and structure, with a finding for every point lost."""
