"""What target.md says was captured or exposed, against the files that are there."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import chain

from gatebook.formats.errors import Unreadable
from gatebook.formats.text import quoted
from gatebook.git import paths
from gatebook.git.tree import Kind, Tree
from gatebook.judges import captures, target_marks
from gatebook.judges import parity_rules as rules
from gatebook.judges.captures import Capture
from gatebook.judges.layout import Layout
from gatebook.judges.target_parts import CONDITIONING, SURFACES, Entry, Target
from gatebook.model import Finding

_HASH = re.compile(r"\b[0-9a-fA-F]{64}\b")
_NO_SURFACE = {"README.md", "parity_test.sh", ".gitkeep", captures.RECORD}


def findings(tree: Tree, layout: Layout, target: Target, records: Mapping[str, Capture]) -> Iterator[Finding]:
    bound = {f"{folder}/{f.path}" for folder, r in records.items() for f in (r.output, *r.surfaces)}
    bound.update(each.path for record in records.values() for each in record.inputs)
    files = tree.files(tree.resolve(layout.surfaces) or layout.surfaces)
    claims = _Claims(tree, layout, bound, {file for file in files if paths.name(file) not in _NO_SURFACE})
    surfaces = target.listed(SURFACES)
    for entry in surfaces:
        if target_marks.is_captured(entry):
            yield from claims.captured(entry)
    # Under a title that joins the two parts, a file's entry is a surface and no hidden conditioning.
    shared, ruled_out = set(surfaces), target_marks.RuledOut(target)
    hidden = (e for e in target.listed(CONDITIONING) if e not in shared or target_marks.names_conditioning(e))
    for entry in chain.from_iterable(map(target_marks.separated, hidden)):
        if target_marks.is_exposed(entry):
            yield from claims.captured(entry) if target_marks.is_captured(entry) else claims.exposed(entry)
        elif entry not in ruled_out:
            message = f"{quoted(target_marks.topic(entry))} is neither exposed nor declared unjudgeable"
            key = target_marks.topic(entry).casefold()
            yield rules.HIDDEN_CONDITIONING.finding(layout.target, entry.line, message, key=key)


@dataclass(frozen=True)
class _Claims:
    tree: Tree
    layout: Layout
    # The files that some capture's record lists.
    bound: set[str]
    present: set[str]

    def captured(self, entry: Entry) -> Iterator[Finding]:
        names = target_marks.file_names(entry)
        if not names and not self.bound:
            yield self._missing(entry, target_marks.topic(entry), "marked as captured, but nothing was")
        if not names or any(_matching(name, self.bound) for name in names):
            # Beside a bound file, a name outside surfaces/ says where that came from.
            names = [name for name in names if "surfaces/" in name and not _matching(name, self.bound)]
        for name in names:
            if files := _matching(name, self.present) or self._in_repository(name):
                yield from self._without_record(entry, name, files)
            else:
                yield self._missing(entry, name, "marked as captured, but is missing")

    def exposed(self, entry: Entry) -> Iterator[Finding]:
        names, known = target_marks.file_names(entry), self.bound | self.present
        if not names and not known:
            yield self._missing(
                entry, target_marks.topic(entry), "said to be exposed, but there is no surface"
            )
        elif names and not any(_matching(name, known) or self._in_repository(name) for name in names):
            yield self._missing(entry, names[0], "said to be exposed, but is missing")

    def _without_record(self, entry: Entry, name: str, files: list[str]) -> Iterator[Finding]:
        """A hash may stand in the entry itself, and a dataset's file needs none."""
        if stated := {each.lower() for each in _HASH.findall(entry.text)}:
            if not any(stated & self._hashes(file) for file in files):
                message = f"{quoted(name)} does not match the hash that is given for it"
                yield rules.SURFACE_CHANGED.finding(self.layout.target, entry.line, message, key=name)
        elif not target_marks.is_dataset(entry):
            message = f"{quoted(name)} is marked as captured, but no capture binds it to an output"
            yield rules.SURFACE_UNBOUND.finding(self.layout.target, entry.line, message, key=name)

    def _hashes(self, file: str) -> set[str]:
        try:
            content = self.tree.document(file)
        except Unreadable:
            return set()
        return {hashlib.sha256(content).hexdigest(), captures.digest(content)}

    def _in_repository(self, name: str) -> list[str]:
        places = (self.tree.resolve(paths.join(folder, name)) for folder in (paths.ROOT, self.layout.folder))
        found = [place for place in places if place and self.tree.kind(place) is Kind.FILE]
        return found or ([] if "surfaces/" in name or "/" not in name else _matching(name, self.tree.files()))

    def _missing(self, entry: Entry, name: str, state: str) -> Finding:
        message = f"{quoted(name)} is {state}"
        return rules.SURFACE_MISSING.finding(self.layout.target, entry.line, message, key=name)


def _matching(name: str, files: Iterable[str]) -> list[str]:
    """A name is the end of a path, or a folder in it. `<id>`, `{id}` and `*` stand for anything."""
    pattern = re.sub(r"<[^<>]*>|\{[^{}]*\}|\bID\b|…|\.\.\.", "*", name).removeprefix("./").strip("/")
    fetched = f"/{captures.FETCHED}/"
    return [
        file
        for file in files
        if any(fnmatchcase(f"/{path}/", f"*/{pattern}/*") for path in (file, file.replace(fetched, "/", 1)))
    ]
