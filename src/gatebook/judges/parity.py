"""Input parity: each capture against its hashes, and target.md against the captures. Nothing is run."""

import re
from collections.abc import Iterator

from gatebook.formats.errors import MAX_LEDGER_BYTES, MIB, Unreadable
from gatebook.formats.text import quoted
from gatebook.git import paths
from gatebook.git.tree import Kind, Tree
from gatebook.judges import captures, target_claims, target_parts
from gatebook.judges import parity_rules as rules
from gatebook.judges.captures import Bound, Capture
from gatebook.judges.layout import Layout
from gatebook.model import Finding

RULES = rules.RULES
_LFS_POINTER = re.compile(rb"version https://git-lfs\S+\r?\noid sha256:(\w{64})\r?\nsize \d+\s*")
_OVERSIZE = f"is over the limit of {MAX_LEDGER_BYTES // MIB} MiB, so it is not what was captured"
_LITTER = {".DS_Store", "Thumbs.db", ".gitkeep"}


def findings(tree: Tree, layout: Layout) -> list[Finding]:
    """Any error among these means that parity is broken."""
    records, found = read(tree, layout)
    origins = {each.sha256: record.id for record in records.values() for each in _own_files(record)}
    for folder, record in records.items():
        found += _check_record(tree, folder, record)
        found += _check_files(tree, folder, record, origins)
        found += _check_inputs(tree, folder, record)
    try:
        target = target_parts.read(tree.text(layout.target))
    except Unreadable:
        # The check of deliverables reports it.
        return found
    return found + list(dict.fromkeys(target_claims.findings(tree, layout, target, records)))


def read(tree: Tree, layout: Layout) -> tuple[dict[str, Capture], list[Finding]]:
    """The captures by folder, and a finding for each that cannot be read."""
    records, faults = {}, []
    surfaces = tree.resolve(layout.surfaces) or layout.surfaces
    for name in tree.children(surfaces):
        folder = f"{surfaces}/{name}"
        path = f"{folder}/{captures.RECORD}"
        if tree.kind(path) or (tree.kind(f"{folder}/{captures.OUTPUT}") and _has_fetched(tree, folder)):
            try:
                records[folder] = captures.read(tree.document(path))
            except Unreadable as error:
                message = f"the record of the capture {quoted(name)} cannot be read: {error.message}"
                faults.append(rules.BAD_CAPTURE.finding(path, error.line, message, key=name))
    return records, faults


def dataset_files(tree: Tree, layout: Layout) -> list[str]:
    """What parity rests on outside the judge's folder."""
    return sorted({each.path for record in read(tree, layout)[0].values() for each in record.inputs})


def _has_fetched(tree: Tree, folder: str) -> bool:
    return tree.kind(f"{folder}/{captures.FETCHED}") is Kind.FOLDER


def _own_files(record: Capture) -> tuple[Bound, ...]:
    return record.output, *record.surfaces


def _check_record(tree: Tree, folder: str, record: Capture) -> Iterator[Finding]:
    name, path = paths.name(folder), f"{folder}/{captures.RECORD}"
    if record.id != name:
        message = f"the folder {quoted(name)} holds the record of another run, {quoted(record.id)}"
        yield rules.SURFACE_UNBOUND.finding(path, None, message, hint=captures.AGAIN, key=name)
    elif record.run != record.seal:
        message = f"the hashes of {quoted(name)} are not those of one run: the record was edited afterwards"
        yield rules.SURFACE_UNBOUND.finding(path, None, message, hint=captures.AGAIN, key=name)
    recorded = {captures.RECORD, *(each.path for each in _own_files(record))}
    for file in tree.files(folder):
        if (inner := paths.relative(file, folder)) not in recorded and paths.name(file) not in _LITTER:
            message = f"{quoted(inner)} was not captured in the run that made the output of {quoted(name)}"
            yield rules.SURFACE_UNBOUND.finding(file, None, message, key=f"{name}/{inner}")


def _check_files(tree: Tree, folder: str, record: Capture, origins: dict[str, str]) -> Iterator[Finding]:
    for each in _own_files(record):
        path, key = f"{folder}/{each.path}", f"{paths.name(folder)}/{each.path}"
        actual = _digest(tree, path, each)
        if actual is None:
            message = f"{quoted(each.path)} was captured, but is missing"
            yield rules.SURFACE_MISSING.finding(f"{folder}/{captures.RECORD}", None, message, key=key)
        elif actual == _OVERSIZE:
            yield rules.SURFACE_CHANGED.finding(path, None, f"{quoted(key)} {_OVERSIZE}", key=key)
        elif actual != each.sha256 and origins.get(actual, record.id) != record.id:
            message = f"{quoted(key)} comes from another run, {quoted(origins[actual])}"
            yield rules.SURFACE_UNBOUND.finding(path, None, message, hint=captures.AGAIN, key=key)
        elif actual != each.sha256:
            message = f"{quoted(key)} does not match its hash: it was edited, or comes from another run"
            yield rules.SURFACE_CHANGED.finding(path, None, message, key=key)


def _check_inputs(tree: Tree, folder: str, record: Capture) -> Iterator[Finding]:
    for each in record.inputs:
        path, key = f"{folder}/{captures.RECORD}", f"{paths.name(folder)}:{each.path}"
        actual = _digest(tree, each.path, each)
        if actual is None:
            message = f"the input {quoted(each.path)} is no longer at the path that the agent read"
            yield rules.SURFACE_MISSING.finding(path, None, message, key=key)
        elif actual != each.sha256:
            why = _OVERSIZE if actual == _OVERSIZE else "has changed since the agent read it"
            message = f"the input {quoted(each.path)} {why}"
            yield rules.INPUT_CHANGED.finding(path, None, message, key=key)


def _digest(tree: Tree, path: str, bound: Bound) -> str | None:
    """None where there is no file, and no hash where it cannot be what was captured."""
    file = tree.resolve(path)
    if file is None or tree.kind(file) is not Kind.FILE:
        return None
    if tree.size(file) > MAX_LEDGER_BYTES:
        return _OVERSIZE
    content = tree.read(file)
    if pointer := _LFS_POINTER.fullmatch(content):
        return pointer[1].decode()
    try:
        return captures.digest(content, bound.projection)
    except ValueError:
        return ""
