"""Scorecards: writing them, reading committed ones, and holding those to account."""
