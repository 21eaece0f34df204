"""How far one judge can be trusted, and why no further."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from gatebook.formats.errors import Unreadable
from gatebook.git.change import Change
from gatebook.git.tree import Tree
from gatebook.judges import goodhart, panel, parity, registry, trust
from gatebook.judges.evidence import Evidence
from gatebook.judges.layout import Layout
from gatebook.judges.registry import HIGH, LEVELS, MEDIUM, Entry
from gatebook.judges.settings import JudgesSettings
from gatebook.judges.stats import Stats
from gatebook.judges.trust import Lack
from gatebook.model import Finding, Severity
from gatebook.rows.settings import LedgerEntry
from gatebook.wording import shell_word


@dataclass(frozen=True)
class Assessment:
    layout: Layout
    # None where the registry has none, or cannot be read.
    entry: Entry | None
    evidence: Evidence
    sign_off: panel.SignOff
    parity: tuple[Finding, ...]
    # All that stands between this judge and `high`.
    lacks: tuple[Lack, ...]

    @property
    def claimed(self) -> str | None:
        return self.entry.trust if self.entry else None

    @property
    def level(self) -> str:
        return trust.level(self.lacks)

    @property
    def next_level(self) -> str | None:
        return None if self.level == HIGH else LEVELS[LEVELS.index(self.level) + 1]

    @property
    def reasons(self) -> list[str]:
        """What holds the level down, as clauses."""
        return [lack.reason for lack in self.lacks_for(self.next_level)]

    @property
    def needs(self) -> list[str]:
        """What to do for the next level: one clause for each reason."""
        return [lack.need for lack in self.lacks_for(self.next_level)]

    @property
    def stats(self) -> Stats:
        """Of the fresh runs."""
        return self.evidence.now.stats

    @property
    def first(self) -> Stats | None:
        """Of the first rubric that was run on these anchors, which may be the present one."""
        return self.evidence.first.stats if self.evidence.first else None

    @property
    def goodhart(self) -> str | None:
        """The signal since the rubric before this one, or else since the first."""
        now = self.evidence.now
        earlier = [each for each in self.evidence.climb if each.is_complete and each is not now]
        compared = (*earlier[-1:], *earlier[:1]) if now.is_complete else ()
        return next(filter(None, (goodhart.signal(each.stats, now.stats) for each in compared)), None)

    def lacks_for(self, level: str | None) -> list[Lack]:
        return [lack for lack in self.lacks if lack.level == level]


def command(verb: str, layout: Layout) -> str:
    return f"`gatebook judge {verb} {shell_word(layout.name)}`"


def assess(
    change: Change, layout: Layout, settings: JudgesSettings, ledgers: Sequence[LedgerEntry] = ()
) -> Assessment:
    """`ledgers` are the policy's, which say where rotated runs are."""
    tree, entry = change.head, None
    with suppress(Unreadable):
        entry = registry.read(tree).get(layout.name)
    return of_entry(tree, layout, entry, settings, ledgers)


def of_entry(
    tree: Tree, layout: Layout, entry: Entry | None, settings: JudgesSettings, ledgers: Sequence[LedgerEntry]
) -> Assessment:
    evidence = Evidence(tree, layout, entry.judge_model if entry else None, ledgers)
    sign_offs = [panel.sign_off(tree, layout, each) for each in evidence.rubric.names]
    sign_off = min(sign_offs, key=lambda each: len(each.lacks))
    found, calibrate = tuple(parity.findings(tree, layout)), command("calibrate", layout)
    lacks = (
        *trust.of_anchors(evidence, settings),
        *trust.of_coverage(evidence, calibrate),
        *(trust.of_figures(evidence.now, settings, calibrate) if evidence.now.plain.pairs else ()),
        *_of_parity(tree, layout, found),
        *_of_panel(layout, sign_off),
        *trust.of_models(evidence, entry, calibrate),
    )
    return Assessment(layout, entry, evidence, sign_off, found, lacks)


def _of_parity(tree: Tree, layout: Layout, found: Sequence[Finding]) -> Iterator[Lack]:
    if broken := [finding for finding in found if finding.severity is Severity.ERROR]:
        need = f"mend what {command('parity', layout)} reports"
        yield Lack(MEDIUM, f"input parity is broken: {broken[0].message}", need)
    elif lost := [path for path in (layout.target, layout.surfaces) if not tree.resolve(path)]:
        yield Lack(MEDIUM, f"input parity cannot be checked without {lost[0]}", "add it")


def _of_panel(layout: Layout, sign_off: panel.SignOff) -> Iterator[Lack]:
    if sign_off.lacks:
        reason = f"there is no panel sign-off: {', and '.join(sign_off.lacks)}"
        yield Lack(HIGH, reason, f"run {command('panel', layout)}")
