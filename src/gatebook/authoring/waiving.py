"""Making the waiver rows for findings as they stand."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from gatebook.engine import waivers
from gatebook.gates import digests
from gatebook.git import paths
from gatebook.git.change import Change
from gatebook.model import Report, State

# Keeps a waiver for a very large loss under the size limit of a row.
_DIGESTS_PER_ROW = 2000


def uncovered(checks: Iterable[tuple[Change, Report]], rule: str, path: str) -> dict[str, set[str]]:
    """By file, the digests to waive for a rule's findings at or under `path`."""
    wanted: dict[str, set[str]] = defaultdict(set)
    written: dict[str, set[str]] = defaultdict(set)
    for change, report in checks:
        for file, covered in waivers.in_force(change).items():
            written[file] |= covered
        for result in report.results:
            for finding in result.findings:
                is_named = paths.is_within(finding.path, path) or result.subject == path
                if finding.rule == rule and is_named and finding.state is not State.WAIVED:
                    wanted[finding.path].update(waivers.digests_of(finding, result, change.head))
    return {
        file: (found | digests.squashed(found | written[file])) - written[file]
        for file, found in wanted.items()
        if found - written[file]
    }


def rows(rule: str, covered: dict[str, set[str]], reason: str, author: str | None) -> Iterator[bytes]:
    now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    for path in sorted(covered):
        listed = sorted(covered[path])
        for start in range(0, len(listed), _DIGESTS_PER_ROW):
            row = {
                "schema": waivers.SCHEMA,
                "ts": now,
                "by": author,
                "rule": rule,
                "path": path,
                "reason": reason,
            }
            text = json.dumps(row | {"digests": listed[start : start + _DIGESTS_PER_ROW]}, ensure_ascii=False)
            yield text.encode(errors="backslashreplace")
