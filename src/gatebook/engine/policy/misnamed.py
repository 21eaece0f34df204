"""Files that gatebook finds by name, saved under a name or in a folder where it does not read them."""

from collections.abc import Iterator

from gatebook.engine.policy import rules
from gatebook.engine.policy.model import POLICY_FILES, Policy
from gatebook.gates.judges.layout import REGISTRY
from gatebook.gates.ledger.settings import READ_BY_NAME
from gatebook.gates.skills.discovery import STANDARDS_MAP
from gatebook.git import paths
from gatebook.git.change import Change
from gatebook.model import Finding, Severity
from gatebook.wording import shell_word


def _folded(path: str) -> str:
    # Notepad adds `.txt`.
    return path.lower().removesuffix(".txt").replace(".yaml", ".yml")


_MEANT = {_folded(name): name for name in (POLICY_FILES[0], STANDARDS_MAP, REGISTRY, *READ_BY_NAME)}


def files(change: Change, policy: Policy) -> Iterator[str]:
    for path in change.head.files() if change.checks_everything else change.changed:
        folded = _folded(path)
        if meant := _MEANT.get(folded):
            read = POLICY_FILES if meant in POLICY_FILES else (meant,)
            if change.head.kind(path) and not any(map(change.head.kind, read)):
                yield path
        elif paths.name(folded) == POLICY_FILES[0] and change.head.kind(path) and not policy.excludes(path):
            yield path


def finding(path: str) -> Finding:
    meant = _MEANT.get(_folded(path))
    if meant is None:
        return rules.NOT_AT_ROOT.finding(path, None, "this policy is not read, since it is not at the root")
    return rules.MISNAMED.finding(
        path,
        None,
        f"this file is not read as `{meant}`",
        hint=f"Rename it: `git mv {shell_word(path)} {meant}`.",
        severity=Severity.ERROR if meant in POLICY_FILES else None,
    )
