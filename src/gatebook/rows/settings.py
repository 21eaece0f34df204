"""Which files are ledgers, and what their rows must be."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from gatebook.formats.sections import Section, described
from gatebook.git import paths, patterns
from gatebook.git.tree import Tree

# None where the key is left out. The policy's readers see `str`, and so refuse a key that is left empty.
if TYPE_CHECKING:
    _TextIfGiven = str | None
else:
    _TextIfGiven = str


@dataclass(frozen=True)
class LedgerEntry(Section):
    """One item of the policy's `ledgers`."""

    path: str = described("The ledger files, as a pattern in the style of .gitignore.", min_length=1)
    schema: str | None = described("A JSON Schema file that each new row must satisfy.", default=None)
    unique: _TextIfGiven = described("A field whose value no two rows may share.", default=None, min_length=1)
    archive: str | None = described("Files that the oldest rows may be moved to.", default=None)
    strict: bool = described("Refuse rows that are inserted before the end.", default=False)

    def __post_init__(self) -> None:
        if self.unique is not None and not self.unique.strip():
            raise ValueError("`unique` is blank, and should name a field such as `id`")
        for pattern in self.patterns:
            if pattern.startswith(("!", "#")) or ".." in pattern.split("/") or not pattern.strip("/. "):
                raise ValueError(f"`{pattern}` can match no file; use `exclude` to leave files out")

    @property
    def patterns(self) -> tuple[str, ...]:
        return tuple(map(patterns.normalized, (self.path, self.archive) if self.archive else (self.path,)))

    @property
    def schema_path(self) -> str | None:
        return paths.join(patterns.normalized(self.schema).lstrip("/")) if self.schema else None

    @property
    def archive_folder(self) -> str:
        """Return a folder that holds every archive file."""
        return patterns.fixed_folder(self.patterns[-1])

    def covers(self, path: str) -> bool:
        return any(_matches(pattern, path) for pattern in self.patterns)

    def archives(self, path: str) -> bool:
        """Return whether `path` is one of this entry's archive files."""
        return bool(self.archive) and _matches(self.patterns[1], path)


def _matches(pattern: str, path: str) -> bool:
    # A pattern that takes a whole folder means its ledgers, not its README or .gitkeep.
    takes_folder = pattern.endswith(("/", "*")) or "." not in paths.name(pattern)
    return not (takes_folder and _is_housekeeping(path)) and patterns.matches([pattern], path)


def _is_housekeeping(path: str) -> bool:
    return paths.name(path).startswith(".git") or path.lower().endswith((".md", ".json", ".yml", ".yaml"))


def archives_of(
    entries: Iterable[LedgerEntry], path: str, listing: Callable[[str], Iterable[str]]
) -> set[str]:
    """Return the files that a ledger's old rows may be in. `listing` gives the files under a folder."""
    rotating = [entry for entry in entries if entry.archive and entry.covers(path)]
    return {file for entry in rotating for file in listing(entry.archive_folder) if entry.archives(file)}


def touches_archive(entries: Iterable[LedgerEntry], path: str, changed: Sequence[str]) -> bool:
    # In this order, most commits are spared the import of pathspec.
    return any(
        entry.archive and any(map(entry.archives, changed)) and entry.covers(path) for entry in entries
    )


DEFAULTS = tuple(
    LedgerEntry(path)
    for path in (
        ".supervibe/memory/effectiveness.jsonl",
        ".gatebook/*.jsonl",
        ".gepa/agents/*/calibration/runs.jsonl",
    )
)
# Other tools find these by name, so a rename would hide their rows.
READ_BY_NAME = (
    ".supervibe/memory/effectiveness.jsonl",
    ".gepa/agents/*/calibration/runs.jsonl",
    *(
        f".gatebook/{name}.jsonl"
        for name in ("effectiveness", "predictions", "calibration", "reflections", "waivers")
    ),
)


@dataclass(frozen=True)
class LedgerSettings:
    # The policy's entries. The defaults apply beside them.
    named: tuple[LedgerEntry, ...] = ()
    # The schemas that they name, and the files that those refer to, by path.
    schemas: Mapping[str, object] = field(default_factory=dict)
    # The digests that waivers cover, by path.
    waived: Mapping[str, frozenset[str]] = field(default_factory=dict)
    # For a ledger whose rows another gate judges: whether that gate accepts a row.
    accepts: Mapping[str, Callable[[bytes], object]] = field(default_factory=dict)
    # For a ledger whose rows can tell of failures: how bad a row's news is.
    bad_news: Mapping[str, Callable[[bytes], int]] = field(default_factory=dict)
    # Whether there is a policy file, which shows that the gate was in use.
    has_policy: bool = False
    # The settings that another commit had: an audit judges a mended row by the rules of its day.
    of_tree: Callable[[Tree], "LedgerSettings"] = lambda tree: LedgerSettings()

    @property
    def entries(self) -> tuple[LedgerEntry, ...]:
        return (*self.named, *DEFAULTS)

    @property
    def patterns(self) -> tuple[str, ...]:
        return tuple(pattern for entry in self.entries for pattern in entry.patterns)

    def covering(self, path: str) -> list[LedgerEntry]:
        return [entry for entry in self.entries if entry.covers(path)]
