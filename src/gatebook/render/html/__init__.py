"""The HTML report. Each gate draws its own part, with the `section.html` and `html_section.py` it has."""
