"""Hill-climbing a rubric with the `gepa` library. Only `adapter`, `reflection` and `climbing` import it."""
