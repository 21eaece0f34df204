"""The choices of `--format`."""

import importlib

from gatebook.model import Report
from gatebook.render import text

# Each module has `render(report)`, and is imported only when it is chosen.
_MODULES = {"json": "data", "markdown": "markdown", "github": "annotations", "sarif": "sarif"}
FORMATS = ("text", *_MODULES)


def render(report: Report, format_name: str, view: text.View | None = None) -> str:
    if format_name == "text":
        return text.render(report, view or text.View())
    return str(importlib.import_module(f"gatebook.render.{_MODULES[format_name]}").render(report))
