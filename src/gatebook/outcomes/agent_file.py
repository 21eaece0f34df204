"""Finding an agent's Markdown file, and noting its last task there."""

import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path

from gatebook.files import writing
from gatebook.formats import frontmatter
from gatebook.formats import text as disk
from gatebook.formats.errors import Unreadable
from gatebook.formats.text import decode_utf8, normalized_name, quoted
from gatebook.model import CannotCheck
from gatebook.outcomes.recent import Entry
from gatebook.wording import clipped

_FOLDERS = ("agents", ".claude/agents")
# Every run of the agent loads this file, so a task of pages is cut short. The row keeps all of it.
_MAX_TASK = 1000
_NAME = re.compile(r"""^name:[ \t]*+["']?(.{0,200}?)["']?[ \t]*(?: #.*)?$""", re.MULTILINE)


def update(root: Path, entry: Entry, iterations: int) -> str | None:
    """The path that was updated; None if the agent has no file. Raises CannotCheck, and then changes none."""
    try:
        path = _find(root, entry.agent)
        # A plugin's agent is called `plugin:name`, and its file says only `name`.
        if path is None and (own := entry.agent.rpartition(":")[2]) not in ("", entry.agent):
            path = _find(root, own)
    except OSError as error:
        raise CannotCheck(f"no agent file was updated: {error}", "Make it readable.") from None
    if path is None:
        return None
    from gatebook.outcomes import block

    task = clipped(entry.task, _MAX_TASK)
    try:
        if not (root / path).stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH):
            raise CannotCheck(f"{path} was not updated: it is read-only", "Make it writable.")
        data = disk.read(root / path)
        frontmatter.split(decode_utf8(data))  # for its messages, on other encodings and an unclosed block
        page = block.updated(data.decode(), task, entry.outcome, iterations).encode()
    except Unreadable as error:
        raise CannotCheck(f"{path}:{error.line or 1} was not updated: {error.message}", error.hint) from None
    except OSError as error:
        raise CannotCheck(f"{path} was not updated: {error.strerror}", "Make it readable.") from None
    if page != data:
        writing.write(root / path, page)
    return path


def _find(root: Path, agent: str) -> str | None:
    """The frontmatter's `name` counts for more than the file's, and then a block that is there already."""
    wanted = normalized_name(agent)
    ranks: dict[str, tuple[bool, bool, bool]] = {}
    for file in _pages(root):
        head = _frontmatter(file)
        is_named = wanted in normalized_name(head) and normalized_name(_name(head)) == wanted
        is_filed = normalized_name(file.stem).removesuffix(".agent") == wanted
        if (is_named or is_filed) and (real := file.resolve()).is_relative_to(root):
            rank = is_named, is_filed, "\neffectiveness:" in f"\n{head}"
            path = real.relative_to(root).as_posix()
            ranks[path] = max(rank, ranks.get(path, rank))
    best = sorted(path for path, rank in ranks.items() if rank == max(ranks.values()))
    if len(best) > 1:
        cause = f"no agent file was updated: {quoted(agent)} could be {' or '.join(best[:5])}"
        raise CannotCheck(cause, "Give each a `name` of its own, or an `effectiveness:` block to one only.")
    return best[0] if best else None


def _pages(root: Path) -> Iterator[Path]:
    for top in _FOLDERS:
        if disk.real(root / top).is_relative_to(root):
            for folder, inner, names in os.walk(root / top):
                inner[:] = (name for name in inner if name not in ("node_modules", ".venv", ".git"))
                pages = (Path(folder, name) for name in names if name.lower().endswith(".md"))
                yield from filter(os.path.isfile, pages)


def _frontmatter(file: Path) -> str:
    try:
        text = re.sub(r"\r\n?", "\n", disk.read(file).decode("utf-8-sig", "replace"))
        return frontmatter.split(text).frontmatter or ""
    except (OSError, Unreadable):
        return ""


def _name(head: str) -> str:
    from gatebook.formats import yaml

    try:
        value = yaml.load(head).value
    except Unreadable:
        # Its owner should hear that it is broken.
        return found[1] if (found := _NAME.search(head)) else ""
    return str(value.get("name", "")) if isinstance(value, dict) else ""
