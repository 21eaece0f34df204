"""Setting the `effectiveness:` block of a Markdown file's frontmatter, and no other byte."""

import re
import sys

import yaml

from gatebook.files import yaml_editor
from gatebook.files.yaml_editor import Written
from gatebook.formats import frontmatter
from gatebook.formats import yaml as reader
from gatebook.formats.errors import Cause, Unreadable

KEY = "effectiveness"
# As the frontmatter reader, but on text that still has its BOM and line ends.
_FRONTMATTER = re.compile(r"\ufeff?---[ \t]*\r?\n(.*?)^---[ \t]*\r?$", re.DOTALL | re.MULTILINE)
_HINT = f"Write the block as `{KEY}:` with plain values under it."


def updated(page: str, task: str, outcome: str, iterations: int) -> str:
    """Raises Unreadable, rather than change what any other key means."""
    found = _FRONTMATTER.match(page)
    if not found:
        hint = "Start the file with a YAML block between two `---` lines."
        raise Unreadable(Cause.MISSING, "it has no frontmatter", hint, 1)
    document = reader.load(found[1], frontmatter.FIRST_LINE)
    before = {} if document.root is None else document.value
    if not isinstance(before, dict) or not isinstance(before.get(KEY), dict | None):
        raise Unreadable(
            Cause.SYNTAX, f"the frontmatter or its `{KEY}` is no mapping", _HINT, document.line(KEY)
        )
    values = {"last-task": Written(task, _quoted(task)), "outcome": outcome, "iterations": iterations}
    # The opening `---` goes along, so that an empty frontmatter has a line end to copy.
    edited = yaml_editor.with_values(page[: found.end(1)], [KEY], values)
    if edited is None:
        message = f"`{KEY}` cannot be set without changing another key"
        raise Unreadable(Cause.SYNTAX, message, _HINT, document.line(KEY))
    return edited + page[found.end(1) :]


def _quoted(task: str) -> str:
    """One line, with no `---` in it: many tools cut the frontmatter off at the first that they see."""
    line = yaml.dump(task, default_style='"', allow_unicode=True, width=sys.maxsize).rstrip("\n")
    return re.sub("(?<=--)-", r"\\x2D", line)
