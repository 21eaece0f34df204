"""Making the waiver rows for findings as they stand."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from gatebook.engine import waivers
from gatebook.engine.registry import GATES
from gatebook.git import paths
from gatebook.git.change import Change
from gatebook.model import Mode, Report, State

# Keeps a waiver for a very large loss under the size limit of a row.
_DIGESTS_PER_ROW = 2000


def uncovered(checks: Sequence[tuple[Change, Report]], rule: str, path: str) -> dict[str, set[str]]:
    """Return, by file, the digests to waive for a rule's findings at or under `path`."""
    wanted: dict[str, set[str]] = defaultdict(set)
    reads_history = any(gate.reads_history for gate in GATES if rule.startswith(f"{gate.name}/"))
    written = waivers.Waivers(checks[0][0])
    for change, report in checks:
        for result in report.results:
            for finding in result.findings:
                is_named = paths.is_within(finding.path, path) or result.subject == path
                if finding.rule == rule and is_named and finding.state is not State.WAIVED:
                    is_old = change.mode is Mode.AUDIT or waivers.may_predate_change(
                        finding, change, reads_history
                    )
                    found = waivers.digests_of(finding, result, change.head)
                    wanted[finding.path].update(
                        d for d in found if not written.cover(finding.path, d, is_old)
                    )
    return {file: found for file, found in wanted.items() if found}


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
