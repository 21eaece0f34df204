"""Static analysis of a skill's Python. Nothing here runs it.

Each module builds on those before it: scopes, program, assertions, effects, collection, and then coverage and
dependencies, which give the results.
"""
