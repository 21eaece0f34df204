"""Written exceptions. A waiver names content by digest, never a commit, so it survives a squash."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from gatebook.gates import digests
from gatebook.gates.ledger.store import content
from gatebook.git import paths
from gatebook.git.change import Change
from gatebook.git.tree import Kind, Tree
from gatebook.model import Finding, Result, State
from gatebook.readers import jsonl
from gatebook.readers.errors import Unreadable
from gatebook.readers.jsonl import Line

FILE = ".gatebook/waivers.jsonl"
SCHEMA = 1


@dataclass(frozen=True)
class Waiver:
    rule: str
    path: str
    reason: str
    digests: tuple[str, ...]


def parse(text: bytes) -> Waiver | None:
    """None for a line that is no whole waiver, and so waives nothing."""
    try:
        row = jsonl.strict(text)
    except Unreadable:
        return None
    match row:
        case {"rule": str(rule), "path": str(path), "reason": str(reason), "digests": [*covered]}:
            if reason.strip() and covered and all(isinstance(digest, str) for digest in covered):
                return Waiver(rule, path, reason, tuple(covered))
    return None


def lines(tree: Tree) -> Iterator[Line]:
    return jsonl.lines(content(tree, FILE))


def added(change: Change) -> list[Line]:
    """The lines of the waiver file that the change brings in."""
    known = {line.text for tree in (change.base, change.trusted, *change.merging) for line in lines(tree)}
    return [line for line in lines(change.head) if line.text not in known]


def in_force(change: Change) -> dict[str, frozenset[str]]:
    """The waived digests, by path. The change's own waivers count, subject to approval."""
    waived: dict[str, set[str]] = defaultdict(set)
    for tree in {change.trusted, change.head}:
        for waiver in filter(None, (parse(line.text) for line in lines(tree))):
            waived[waiver.path].update(waiver.digests)
    return {path: frozenset(covered) for path, covered in waived.items()}


def digests_of(finding: Finding, result: Result, head: Tree) -> Collection[str]:
    """What a waiver must name. Unless the gate says otherwise: the finding, with its subject as it stands."""
    if finding.digests:
        return finding.digests
    own = {path for path in result.inputs if paths.is_within(path, result.subject)} | {finding.path}
    blobs = [head.blob_id(path) for path in sorted(own) if head.kind(path) not in (None, Kind.FOLDER)]
    return [digests.of(finding.rule, finding.key, *blobs)]


def apply(results: Iterable[Result], waived: Mapping[str, frozenset[str]], head: Tree) -> Iterator[Result]:
    for result in results:
        findings = tuple(
            replace(finding, state=State.WAIVED, hint=f"The reason is in {FILE}.")
            if finding.state is State.NEW
            and finding.path in waived
            and result.gate != "policy"
            and all(digests.is_waived(d, waived[finding.path]) for d in digests_of(finding, result, head))
            else finding
            for finding in result.findings
        )
        yield replace(result, findings=findings)
