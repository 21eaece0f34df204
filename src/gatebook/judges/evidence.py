"""A judge's anchors and runs, sorted into what is fresh and what came before."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from gatebook.formats.errors import MAX_DOCUMENT_BYTES
from gatebook.git.tree import Tree
from gatebook.judges import anchor_set, families, runs
from gatebook.judges.layout import Layout
from gatebook.judges.runs import Run
from gatebook.judges.sitting import Sitting
from gatebook.judges.versions import Version
from gatebook.rows.settings import LedgerEntry
from gatebook.rows.store import content


class Evidence:
    def __init__(
        self, tree: Tree, layout: Layout, judge_model: str | None, ledgers: Sequence[LedgerEntry]
    ) -> None:
        self.rubric = Version.of(tree, layout.rubric, MAX_DOCUMENT_BYTES)
        self.anchors_version = Version.of(tree, layout.anchors)
        self.anchors = anchor_set.read(content(tree, tree.resolve(layout.anchors)))
        self.files = runs.files(tree, layout, ledgers)
        self._present = self.rubric.id, self.anchors_version.id
        self.runs = list(runs.read(tree, self.files, self._present))
        models = {run.judgment.model for run in self.runs}
        self._own_names = {name for name in models if judge_model and families.is_same(name, judge_model)}

    def is_fresh(self, run: Run) -> bool:
        return self._made_with(run) == self._present

    @cached_property
    def is_by_judge_model(self) -> bool:
        """Whether any fresh row is by the registry's `judge_model`. Then no other model's rows count."""
        return any(
            not r.fault and r.judgment.model in self._own_names and self.is_fresh(r) for r in self.runs
        )

    @cached_property
    def now(self) -> Sitting:
        return self._sittings.get(self._present) or Sitting(self.anchors, [])

    @cached_property
    def stale(self) -> dict[tuple[str, str], Sitting]:
        """By rubric and anchors, oldest first."""
        return {key: sitting for key, sitting in self._sittings.items() if key != self._present}

    @cached_property
    def climb(self) -> list[Sitting]:
        """Each rubric's runs on the present anchors, in the order in which the rubrics were first tried."""
        rubrics = dict.fromkeys(self._made_with(run)[0] for run in self.runs if not run.fault)
        keys = ((rubric, self.anchors_version.id) for rubric in rubrics)
        return [self._sittings[key] for key in keys if key in self._sittings]

    @cached_property
    def first(self) -> Sitting | None:
        """A run that broke off before its first miss says nothing of how hard the anchors are."""
        telling = (s for s in self.climb if s.is_complete or s.plain.anchor_agreement not in (None, 1))
        return next(telling, None)

    @cached_property
    def _sittings(self) -> dict[tuple[str, str], Sitting]:
        groups = defaultdict(list)
        for run in self.runs:
            groups[self._made_with(run)].append(run)
        return {key: Sitting(self.anchors, self._by_judge(group)) for key, group in groups.items()}

    def _by_judge(self, group: list[Run]) -> list[Run]:
        own = [run for run in group if run.judgment.model in self._own_names]
        if not self.is_by_judge_model and all(run.fault for run in own):
            return group
        # Two spellings of the model are one model.
        name = own[0].judgment.model if own else None
        return [
            run._replace(judgment=run.judgment.model_copy(update={"model": name}))
            if run.judgment.model != name
            else run
            for run in own
        ]

    def _made_with(self, run: Run) -> tuple[str, str]:
        return self.rubric.canonical(run.judgment.rubric), self.anchors_version.canonical(
            run.judgment.anchors
        )
