"""Which of a repository's JSONL files to propose as ledgers, and why not the others."""

import re
from dataclasses import dataclass
from enum import Enum

from gatebook.formats import jsonl
from gatebook.formats.errors import MAX_LEDGER_BYTES, Unreadable
from gatebook.git import patterns
from gatebook.git.change import Change
from gatebook.git.history import History
from gatebook.git.repository import Repository
from gatebook.init.growth import Past
from gatebook.model import CannotCheck, Progress
from gatebook.policy.settings import Policy
from gatebook.rows import store
from gatebook.rows.difference import compare
from gatebook.rows.settings import LedgerEntry, LedgerSettings

_MIN_GROWTH = 2
_POINTER_BYTES = 1024
_JSONL = ("*.[jJ][sS][oO][nN][lL]", "*.[nN][dD][jJ][sS][oO][nN]")
_FIXTURE = re.compile(
    r"(^|/)_*(tests?|test[-_]?data|mocks?|snapshots?|examples?)_*/|(?<![a-z])(fixtures?|goldens?)(?![a-z])",
    re.IGNORECASE,
)
_FOREIGN = re.compile(r"(^|/)(node_modules|site-packages|vendor|third[-_]party|\.?venv|\.tox)/")


class Reason(Enum):
    """Each value heads a list of files."""

    GROWS = "Proposed as ledgers, since they have only ever gained rows"
    COVERED = "Ledgers already"
    IGNORED_LEDGER = "Ledgers that git ignores, so that nothing protects their rows"
    IGNORED = "Left out, since git ignores them and so they have no history"
    REWRITTEN = "Left out, since a commit changed, dropped or reordered rows"
    PENDING = "Left out, since the gate would block changes to them that are not merged yet"
    TOO_YOUNG = f"Left out, since rows were added in fewer than {_MIN_GROWTH} later commits"
    UNSEEN = "Left out, since this clone lacks the history that would tell"
    UNCOMMITTED = "Left out, since they are not committed yet"
    FIXTURE = "Left out, since they look like fixtures or other people's files"
    EXCLUDED = "Left out by the policy's `exclude`"
    UNFIT = "Left out, since the gate could not check them"


@dataclass(frozen=True)
class Sighting:
    path: str
    reason: Reason
    detail: str = ""


def pattern_for(path: str) -> str | None:
    """The pattern that names this file and no other, if there is one."""
    pattern = path if re.fullmatch(r"[\w.-]+(/[\w.-]+)+", path) else patterns.literal(path)
    is_writable = path.isprintable() and "\\" not in path and patterns.is_valid(pattern)
    return pattern if is_writable and LedgerEntry(pattern).covers(path) else None


class Survey:
    def __init__(self, repo: Repository, change: Change, policy: Policy) -> None:
        """`change` is that of the working tree."""
        self._committed, self._on_disk, self._policy = change.base, change.head, policy
        self._ledgers = LedgerSettings(policy.settings.ledgers)
        self._is_shallow = bool(repo.shallow_commits)
        tips = [change.base_id] if change.base_id else []
        self._past = Past(History(repo, change.base_id or "", tips), _JSONL)
        self._merged = [repo.tree(commit) for commit in repo.shared_commits()]

    def sightings(self, progress: Progress) -> list[Sighting]:
        paths = sorted(filter(self._is_of_interest, {*self._committed.files(), *self._on_disk.files()}))
        found: list[Sighting] = []
        for path in paths:
            progress("Reading the history of JSONL files", len(found), len(paths))
            found.append(self._plainly(path) or self._by_history(path))
        ignored = filter(self._is_of_interest, self._on_disk.ignored([*_JSONL, *self._ledgers.patterns]))
        return found + [self._ignored(path) for path in sorted(ignored) if not _FOREIGN.search(path)]

    def _is_of_interest(self, path: str) -> bool:
        return path.lower().endswith((".jsonl", ".ndjson")) or bool(self._ledgers.covering(path))

    def _ignored(self, path: str) -> Sighting:
        if self._policy.excludes(path):
            return Sighting(path, Reason.EXCLUDED)
        place = patterns.ignoring_line(self._on_disk, path)
        reason = Reason.IGNORED_LEDGER if self._ledgers.covering(path) else Reason.IGNORED
        return Sighting(path, reason, f"{place[0]}:{place[1]}" if place else "your own exclude file")

    def _plainly(self, path: str) -> Sighting | None:
        if self._policy.excludes(path):
            return Sighting(path, Reason.EXCLUDED)
        if self._ledgers.covering(path):
            return Sighting(path, Reason.COVERED)
        if _FIXTURE.search(path) or _FOREIGN.search(path):
            return Sighting(path, Reason.FIXTURE)
        return None if self._committed.kind(path) else Sighting(path, Reason.UNCOMMITTED)

    def _by_history(self, path: str) -> Sighting:
        try:
            if obstacle := self.obstacle(path):
                return Sighting(path, Reason.UNFIT, obstacle)
            growth = self._past.growth(path)
        except CannotCheck as error:
            return Sighting(path, Reason.UNSEEN, error.cause)
        if growth.fault:
            return Sighting(path, Reason.REWRITTEN, f"in {growth.fault[:10]}")
        if growth.commits < _MIN_GROWTH:
            detail = "grew once" if growth.commits else "never grew"
            return (
                Sighting(path, Reason.UNSEEN)
                if self._is_shallow
                else Sighting(path, Reason.TOO_YOUNG, detail)
            )
        if fault := self.pending_fault(path):
            return Sighting(path, Reason.PENDING, fault)
        return Sighting(path, Reason.GROWS, f"grew in {growth.commits:,} commits")

    def pending_fault(self, path: str) -> str | None:
        """Why the file, as a ledger, would block the commit or pull request that adopts it."""
        now, committed = store.content(self._on_disk, path), store.content(self._committed, path)
        difference = compare(committed, now)
        if difference.lost or difference.moved:
            return "committed rows are changed or gone"
        unmerged = [compare(store.content(tree, path), committed).added for tree in self._merged]
        try:
            for line in jsonl.lines(b"\n".join([difference.added, *unmerged])):
                jsonl.strict(line.text)
        except Unreadable:
            return "a new line is not a valid row"
        return None

    def obstacle(self, path: str) -> str | None:
        """What would keep the gate from checking the file at all."""
        if pattern_for(path) is None:
            return "no pattern can spell its name"
        tree = self._on_disk if self._on_disk.kind(path) else self._committed
        if tree.size(path) > MAX_LEDGER_BYTES:
            return "it is over the size limit"
        # Git LFS shows its pointer only in a commit. One is tiny, and a data set is not worth reading.
        is_tiny = self._committed.kind(path) and self._committed.size(path) < _POINTER_BYTES
        what = store.substitute(tree.kind(path), store.content(self._committed, path) if is_tiny else b"")
        return what and f"it is {what}"
