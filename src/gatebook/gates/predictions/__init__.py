"""The predictions gate: was it predicted first, and is the score right?"""
