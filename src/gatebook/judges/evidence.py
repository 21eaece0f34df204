"""A judge's recorded runs, grouped into the fresh ones and those of earlier rubrics or anchors."""

import re
from codecs import BOM_UTF8
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple, Self

from pydantic import ValidationError

from gatebook.formats import jsonl
from gatebook.formats.errors import MAX_DOCUMENT_BYTES, MAX_LEDGER_BYTES
from gatebook.git import objects
from gatebook.git.tree import Kind, Tree
from gatebook.judges import registry, rows
from gatebook.judges.layout import Layout
from gatebook.judges.rows import AnchorSet, BadLine, Judgment
from gatebook.judges.stats import Stats, measure
from gatebook.rows.settings import LedgerEntry, archives_of
from gatebook.rows.store import content

_BLOB_ID = re.compile(r"\s*[0-9a-fA-F]{40}(?:[0-9a-fA-F]{24})?\s*")

_UNKNOWN_PAIR = {"input": "", "better": "", "worse": "", "source": rows.SELF_MADE}


class Run(NamedTuple):
    """A judgment, and where it is recorded."""

    path: str
    line: int
    judgment: Judgment
    # Where the line is malformed, and `judgment` is the unusable reply that it counts as.
    fault: BadLine | None = None


class RunGroup:
    """The judgments made with one rubric and one set of anchors.

    A doubtful row can count against a judge but never for it, so trust has to hold both with and without
    those rows.
    """

    def __init__(self, anchors: AnchorSet, runs: Sequence[Run]) -> None:
        self.anchors, self.runs = anchors, runs

    @cached_property
    def valid_stats(self) -> Stats:
        """Return the statistics without the doubtful rows."""
        return measure(self.anchors.counted, self._valid.values())

    @cached_property
    def stats(self) -> Stats:
        """Return the statistics that are shown, with each miss that a doubtful row holds or may hide."""
        worst, malformed = dict(self._valid), []
        for run in self.runs:
            judgment, key = run.judgment, _question_key(run.judgment)
            if _contradicts_scores(judgment):
                judgment = judgment.model_copy(update={"choice": rows.WORSE})
            if run.fault:
                malformed.append(judgment)
            elif _is_miss(judgment) and not (key in worst and _is_miss(worst[key])):
                worst[key] = judgment
        if worst == self._valid and not malformed:
            return self.valid_stats
        return measure(self.anchors.counted, [*worst.values(), *malformed])

    @cached_property
    def uncovered(self) -> list[str]:
        """Return the ids of the anchors that were not judged in both orders."""
        asked = self._times_asked
        return [a.id for a in self.anchors.counted if not all(asked[a.id, order] for order in rows.ORDERS)]

    @cached_property
    def unrepeated(self) -> list[str]:
        """Return the ids of the anchors that no model was asked about twice in one order."""
        asked = Counter((each.model, each.anchor, each.order) for each in self._judged())
        repeated = {anchor for (_, anchor, _), times in asked.items() if times > 1}
        return [anchor.id for anchor in self.anchors.counted if anchor.id not in repeated]

    @property
    def is_complete(self) -> bool:
        return bool(self.anchors.counted) and not self.uncovered

    def on_own_anchors(self) -> "RunGroup":
        """Return the group with every anchor that its runs name counted, for anchors that have changed."""
        names = dict.fromkeys(run.judgment.anchor for run in self.runs if not run.fault)
        anchors = [rows.Anchor.model_validate({"id": name, **_UNKNOWN_PAIR}) for name in names]
        return RunGroup(AnchorSet(anchors), self.runs)

    def doubtful_runs(self) -> Iterator[tuple[Run, str]]:
        """Yield each well-formed row that does not count as written, with the reason."""
        known = self.anchors.ids | {anchor.id for anchor, _ in self.anchors.uncounted.values()}
        seen: set[object] = set()
        for run in (run for run in self.runs if not run.fault):
            if run.judgment.anchor not in known:
                yield run, "judges an anchor that anchors.jsonl does not have"
            elif _question_key(run.judgment) in seen:
                yield run, "has the anchor, test, order and replica of an earlier row"
            elif _contradicts_scores(run.judgment):
                yield run, "chooses `better` but scores `worse` higher"
            seen.add(_question_key(run.judgment))

    @cached_property
    def _valid(self) -> dict[object, Judgment]:
        known, first = self.anchors.ids, dict[object, Judgment]()
        for run in self.runs:
            if not run.fault and run.judgment.anchor in known:
                first.setdefault(_question_key(run.judgment), run.judgment)
        return first

    @cached_property
    def _times_asked(self) -> Counter[tuple[str, str]]:
        return Counter((each.anchor, each.order) for each in self._judged())

    def _judged(self) -> Iterator[Judgment]:
        return (each for each in self._valid.values() if each.test == rows.ANCHOR)


class Evidence:
    """A judge's anchors and runs, grouped by the rubric and anchors that each run was made with."""

    def __init__(
        self, tree: Tree, layout: Layout, judge_model: str | None, ledgers: Sequence[LedgerEntry]
    ) -> None:
        self.rubric = Version.read(tree, layout.rubric, MAX_DOCUMENT_BYTES)
        self.anchors_version = Version.read(tree, layout.anchors)
        self.anchors = rows.read_anchor_set(content(tree, tree.resolve(layout.anchors)))
        self.files = run_files(tree, layout, ledgers)
        self._present = self.rubric.id, self.anchors_version.id
        self.runs = list(_read_runs(tree, self.files, self._present))
        models = {run.judgment.model for run in self.runs}
        self._own_names = {
            name for name in models if judge_model and registry.is_same_model(name, judge_model)
        }

    def is_fresh(self, run: Run) -> bool:
        return self._made_with(run) == self._present

    @cached_property
    def is_by_judge_model(self) -> bool:
        """Return whether a fresh row is by the registry's `judge_model`. If so, only its rows count."""
        return any(
            not r.fault and r.judgment.model in self._own_names and self.is_fresh(r) for r in self.runs
        )

    @cached_property
    def now(self) -> RunGroup:
        """Return the fresh runs: those made with the present rubric and anchors."""
        return self._groups.get(self._present) or RunGroup(self.anchors, [])

    @cached_property
    def stale(self) -> dict[tuple[str, str], RunGroup]:
        """Return the other groups of runs by rubric id and anchors id, oldest first."""
        return {key: group for key, group in self._groups.items() if key != self._present}

    @cached_property
    def rubric_history(self) -> list[RunGroup]:
        """Return each rubric's runs on the present anchors, in the order in which they were first tried."""
        rubrics = dict.fromkeys(self._made_with(run)[0] for run in self.runs if not run.fault)
        keys = ((rubric, self.anchors_version.id) for rubric in rubrics)
        return [self._groups[key] for key in keys if key in self._groups]

    @cached_property
    def first(self) -> RunGroup | None:
        """Return the first rubric's runs that show how hard the anchors are.

        Runs that broke off before their first miss do not.
        """
        informative = (
            g for g in self.rubric_history if g.is_complete or g.valid_stats.anchor_agreement not in (None, 1)
        )
        return next(informative, None)

    @cached_property
    def _groups(self) -> dict[tuple[str, str], RunGroup]:
        groups = defaultdict(list)
        for run in self.runs:
            groups[self._made_with(run)].append(run)
        return {key: RunGroup(self.anchors, self._by_judge(runs_made)) for key, runs_made in groups.items()}

    def _by_judge(self, runs_made: list[Run]) -> list[Run]:
        own = [run for run in runs_made if run.judgment.model in self._own_names]
        if not self.is_by_judge_model and all(run.fault for run in own):
            return runs_made
        # Two spellings of the model are one model.
        name = own[0].judgment.model if own else None
        return [
            run._replace(judgment=run.judgment.model_copy(update={"model": name}))
            if run.judgment.model != name
            else run
            for run in own
        ]

    def _made_with(self, run: Run) -> tuple[str, str]:
        row = run.judgment
        return self.rubric.canonical(row.rubric), self.anchors_version.canonical(row.anchors)


class Version(NamedTuple):
    """The blob ids by which a judgment may name the present rubric or anchors."""

    # Empty where there is no such file.
    id: str
    # The same text has other ids under git's other hash, and without CRLF or a BOM.
    aliases: frozenset[str] = frozenset()

    @classmethod
    def read(cls, tree: Tree, path: str, limit: int = MAX_LEDGER_BYTES) -> Self:
        target = tree.resolve(path)
        if target is None or tree.kind(target) is not Kind.FILE:
            return cls("")
        if tree.size(target) > limit:
            return cls(tree.blob_id(target))
        data = content(tree, target)
        # Not `text.decode`: a blob id is of the bytes, whatever their encoding.
        forms = {data, data.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n")}
        ids = (objects.blob_id(form, name) for name in ("sha1", "sha256") for form in forms)
        return cls(tree.blob_id(target), frozenset(ids))

    def canonical(self, written: str) -> str:
        return self.id if written in self.aliases else written

    @property
    def names(self) -> list[str]:
        return [self.id, *sorted(self.aliases - {self.id})]


def run_files(tree: Tree, layout: Layout, ledgers: Sequence[LedgerEntry]) -> list[str]:
    """Return the files that hold the judge's runs, archives first."""
    archives = archives_of(ledgers, layout.runs, tree.files)
    own = tree.resolve(layout.runs)
    return [*sorted(archives - {own}), *([own] if own else [])]


def _read_runs(tree: Tree, paths: Sequence[str], unplaced: tuple[str, str]) -> Iterator[Run]:
    """Yield every judgment in the files, oldest first.

    `unplaced` is the rubric and anchors to assume for a malformed line with no valid line beside it.
    """
    for path in paths:
        found = rows.read_judgments(content(tree, path))
        numbers, position = list(found.by_line), 0
        runs = [Run(path, number, judgment) for number, judgment in found.by_line.items()]
        for fault in found.bad:
            while position < len(numbers) and numbers[position] < fault.line.number:
                position += 1
            around = [found.by_line[number] for number in numbers[max(position - 1, 0) : position + 1]]
            # An archive may hold other ledgers' rows too.
            if around or not jsonl.is_row(fault.line.text) or path == paths[-1]:
                setups = dict.fromkeys(each.setup for each in around) or [(*unplaced, "unknown")]
                substitutes = dict.fromkeys(_unusable_judgment(fault, setup) for setup in setups)
                runs += (Run(path, fault.line.number, each, fault) for each in substitutes)
        yield from sorted(runs, key=lambda run: run.line)


def _unusable_judgment(fault: BadLine, setup: tuple[str, str, str]) -> Judgment:
    """Return an unusable reply with the line's valid fields, and the others from `setup`."""
    fields = {"anchor": "?", "test": rows.ANCHOR, "order": rows.BETTER_FIRST, "replica": 0}
    fields |= dict(zip(("rubric", "anchors", "model"), setup, strict=True))
    judgment = Judgment.model_construct(choice=None, **fields)  # type: ignore[arg-type]
    written = jsonl.lenient(fault.line.text) or {}
    for name in fields.keys() & written.keys():
        if name not in ("rubric", "anchors") or _BLOB_ID.fullmatch(str(written[name])):
            with suppress(ValidationError):
                sample = {**fields, "rubric": "0", "anchors": "0", "choice": None, name: written[name]}
                judgment = judgment.model_copy(update={name: getattr(Judgment.model_validate(sample), name)})
    return judgment


def _contradicts_scores(judgment: Judgment) -> bool:
    scores = judgment.scores
    is_hit = judgment.test == rows.ANCHOR and judgment.choice == rows.BETTER
    return is_hit and scores is not None and scores.better < scores.worse


def _is_miss(judgment: Judgment) -> bool:
    return judgment.test == rows.ANCHOR and judgment.choice != rows.BETTER


def _question_key(judgment: Judgment) -> object:
    return judgment.model, judgment.anchor, judgment.test, judgment.order, judgment.replica
