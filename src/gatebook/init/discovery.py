"""Which of a repository's JSONL files to propose as ledgers, and why not the others."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from gatebook.engine.project import Project
from gatebook.formats import jsonl
from gatebook.formats.errors import MAX_LEDGER_BYTES, Unreadable
from gatebook.gates import GATES
from gatebook.git import patterns
from gatebook.git.change import Change
from gatebook.git.diffs import FileChange
from gatebook.git.history import History, Step
from gatebook.git.repository import Repository
from gatebook.git.tree import Kind
from gatebook.model import CannotCheck, Progress
from gatebook.policy.settings import Policy
from gatebook.rows import store
from gatebook.rows.difference import compare
from gatebook.rows.settings import LedgerEntry, LedgerSettings, Shape
from gatebook.rows.versions import Versions
from gatebook.terminal import places
from gatebook.wording import shell_word

_MIN_GROWTH = 2
_POINTER_BYTES = 1024
_JSONL = ("*.[jJ][sS][oO][nN][lL]", "*.[nN][dD][jJ][sS][oO][nN]")
_FIXTURE = re.compile(
    r"(^|/)_*(tests?|test[-_]?data|mocks?|snapshots?|examples?)_*/|(?<![a-z])(fixtures?|goldens?)(?![a-z])",
    re.IGNORECASE,
)
_THIRD_PARTY = re.compile(r"(^|/)(node_modules|site-packages|vendor|third[-_]party|\.?venv|\.tox)/")


class Reason(Enum):
    """Why a file is proposed or left out. Each value heads a list of files."""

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
class Candidate:
    path: str
    reason: Reason
    detail: str = ""


class LedgerFinder:
    """Sorts the JSONL files of the working tree, whose change it is given, by their `Reason`."""

    def __init__(self, repo: Repository, change: Change, policy: Policy) -> None:
        self._committed, self._on_disk, self._policy = change.base, change.head, policy
        self._ledgers = LedgerSettings(policy.settings.ledgers)
        self._is_shallow = bool(repo.shallow_commits)
        tips = [change.base_id] if change.base_id else []
        self._histories = _FileHistories(History(repo, change.base_id or "", tips), _JSONL)
        self._merged = [repo.tree(commit) for commit in repo.shared_commits()]

    def candidates(self, progress: Progress) -> list[Candidate]:
        paths = sorted(filter(self._is_candidate, {*self._committed.files(), *self._on_disk.files()}))
        found: list[Candidate] = []
        for path in paths:
            progress("Reading the history of JSONL files", len(found), len(paths))
            found.append(self._by_path(path) or self._by_history(path))
        ignored = filter(self._is_candidate, self._on_disk.ignored([*_JSONL, *self._ledgers.patterns]))
        return found + [self._ignored(path) for path in sorted(ignored) if not _THIRD_PARTY.search(path)]

    def _is_candidate(self, path: str) -> bool:
        return path.lower().endswith((".jsonl", ".ndjson")) or bool(self._ledgers.covering(path))

    def _ignored(self, path: str) -> Candidate:
        if self._policy.excludes(path):
            return Candidate(path, Reason.EXCLUDED)
        place = patterns.ignoring_line(self._on_disk, path)
        reason = Reason.IGNORED_LEDGER if self._ledgers.covering(path) else Reason.IGNORED
        return Candidate(path, reason, f"{place[0]}:{place[1]}" if place else "your own exclude file")

    def _by_path(self, path: str) -> Candidate | None:
        if self._policy.excludes(path):
            return Candidate(path, Reason.EXCLUDED)
        if self._ledgers.covering(path):
            return Candidate(path, Reason.COVERED)
        if _FIXTURE.search(path) or _THIRD_PARTY.search(path):
            return Candidate(path, Reason.FIXTURE)
        return None if self._committed.kind(path) else Candidate(path, Reason.UNCOMMITTED)

    def _by_history(self, path: str) -> Candidate:
        try:
            if obstacle := self.obstacle(path):
                return Candidate(path, Reason.UNFIT, obstacle)
            growth = self._histories.growth(path)
        except CannotCheck as error:
            return Candidate(path, Reason.UNSEEN, error.cause)
        if growth.fault:
            return Candidate(path, Reason.REWRITTEN, f"in {growth.fault[:10]}")
        if growth.commits < _MIN_GROWTH:
            detail = "grew once" if growth.commits else "never grew"
            return (
                Candidate(path, Reason.UNSEEN)
                if self._is_shallow
                else Candidate(path, Reason.TOO_YOUNG, detail)
            )
        if fault := self.pending_fault(path):
            return Candidate(path, Reason.PENDING, fault)
        return Candidate(path, Reason.GROWS, f"grew in {growth.commits:,} commits")

    def pending_fault(self, path: str) -> str | None:
        """Return why the file, as a ledger, would block the commit or pull request that adopts it."""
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
        """Return what would keep the gate from checking the file at all."""
        if pattern_for(path) is None:
            return "no pattern can spell its name"
        tree = self._on_disk if self._on_disk.kind(path) else self._committed
        if tree.size(path) > MAX_LEDGER_BYTES:
            return "it is over the size limit"
        # Git LFS shows its pointer only in a commit. One is tiny, and a data set is not worth reading.
        is_tiny = self._committed.kind(path) and self._committed.size(path) < _POINTER_BYTES
        what = store.substitute(tree.kind(path), store.content(self._committed, path) if is_tiny else b"")
        return what and f"it is {what}"


def pattern_for(path: str) -> str | None:
    """Return the pattern that names this file and no other, if there is one."""
    pattern = path if re.fullmatch(r"[\w.-]+(/[\w.-]+)+", path) else patterns.literal(path)
    is_writable = path.isprintable() and "\\" not in path and patterns.is_valid(pattern)
    return pattern if is_writable and LedgerEntry(pattern).covers(path) else None


def named_ledgers(
    repo: Repository, work: Change, finder: LedgerFinder, arguments: Sequence[str]
) -> list[str]:
    """Return the paths given with `--ledger`. Raises CannotCheck for one that would block the next commit."""
    paths = {places.within(repo.root, argument): argument for argument in arguments}
    for path, argument in paths.items():
        if Project(GATES, repo.root, repo).ignore_warnings([path]):
            cure = f"Run `git add --force {shell_word(argument)}`, or take it out of .gitignore."
            raise CannotCheck(f"git ignores `{argument}`, so nothing could protect its rows", cure)
        if not work.head.kind(path):
            cure = (
                "Correct the path. For a pattern, or a file that is yet to come, edit the policy's `ledgers`."
            )
            raise CannotCheck(f"`{argument}` does not exist", cure)
        if fault := finder.obstacle(path) or finder.pending_fault(path):
            raise CannotCheck(
                f"`{argument}` cannot become a ledger: {fault}", "Mend that, and run this again."
            )
    return list(paths)


def new_patterns(policy: Policy, paths: Sequence[str]) -> list[str]:
    """Return a pattern for each path that the policy does not cover yet."""
    known = LedgerSettings(policy.settings.ledgers)
    return [pattern_for(path) or path for path in sorted(paths) if not known.covering(path)]


class _Growth(NamedTuple):
    # The commits that added rows to the file once it existed. Merges add none of their own.
    commits: int = 0
    # The latest commit that lost, changed or reordered a row.
    fault: str | None = None


class _FileHistories:
    """The changes to the matching files, as far back as the clone goes."""

    def __init__(self, history: History, wanted: Sequence[str]) -> None:
        self._history = history
        self._changes: dict[str, list[tuple[int, Step, FileChange]]] = defaultdict(list)
        self._deleted: dict[tuple[int, str], str] = {}
        for age, step in enumerate(reversed(history.earlier_steps(wanted))):
            for change in step.changes:
                self._changes[change.path].append((age, step, change))
                if change.old and not change.new and not step.is_merge:
                    self._deleted[age, change.old.id] = change.path

    def growth(self, path: str) -> _Growth:
        """Return how often the file gained rows, or the commit in which it lost or changed one."""
        steps: dict[tuple[str, str], list[Step]] = defaultdict(list)
        for step, (_, old, new) in self._changes_through_renames(path):
            if old is None or old.kind is not Kind.FILE:
                continue
            if new is None or new.kind is not Kind.FILE:
                return _Growth(fault=step.commit.id)
            steps[old.id, new.id].append(step)
        grown = set()
        for pair, difference in Versions(self._history, list(steps), Shape()).differences():
            own = [step.commit.id for step in steps[pair] if not step.is_merge]
            if difference.lost or (difference.moved and own):
                return _Growth(fault=own[0] if own else steps[pair][0].commit.id)
            if any(jsonl.is_row(line.text) for line in jsonl.lines(difference.added)):
                grown.update(own)
        return _Growth(len(grown))

    def _changes_through_renames(self, path: str) -> Iterator[tuple[Step, FileChange]]:
        """Yield the file's changes, newest first, following each rename that kept the content."""
        names = [(path, -1)]
        for name, renamed_at in names:
            for age, step, change in self._changes[name]:
                if age <= renamed_at:
                    continue
                yield step, change
                former = self._deleted.get((age, change.new.id)) if change.new and not change.old else None
                if former and (former, age) not in names:
                    names.append((former, age))
