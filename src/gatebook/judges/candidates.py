"""The rubrics that `judge improve` tries: filtering them, running them on anchors, and ranking them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from gatebook.judges.calls import CallBudget, ReplyJournal
from gatebook.judges.judging import Answer, Question, calibration_questions, judge_pair
from gatebook.judges.rows import Anchor, Judgment
from gatebook.judges.rubric import DIRECTIVES, unmet_directives
from gatebook.judges.settings import JudgesSettings
from gatebook.judges.stats import Stats, goodhart_signal, measure, shown
from gatebook.llm.model import Model
from gatebook.model import Progress
from gatebook.parallel import map_in_threads

BETTER, NO_BETTER, BELOW_FLOOR = "better", "no-better", "below-floor"
COLLAPSED, GOODHART, REFUSED = "collapsed", "goodhart", "refused"

# A run of this many words is a quotation. So is the whole of a shorter text, unless it is a common phrase.
_QUOTATION, _SHORTEST_TEXT = 8, 3
# Chinese and Japanese have no spaces, so each of their characters is a word.
_WORD = re.compile(r"[^\W\u3040-\u9fff]+|\w")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")


@dataclass(frozen=True)
class Round:
    verdict: str
    reason: str
    # None where the candidate was not tried.
    anchor_agreement: float | None = None
    consistency: float | None = None


class Verdict(NamedTuple):
    kind: str
    reason: str
    ends_run: bool = False


class AnchorResult(NamedTuple):
    """The answers to every test of one anchor under one rubric."""

    anchor: Anchor
    answers: Mapping[Question, Answer]


class CandidateFilter:
    """The checks that a proposed rubric must pass before any call is spent on it.

    `anchors` must be the training ones: a refusal is told to the proposer, and may quote them.
    """

    def __init__(self, original: str, anchors: Sequence[Anchor]) -> None:
        self._unmet = unmet_directives(original)
        known = _spaced(original)
        counts = Counter(phrase for anchor in anchors for phrase in dict.fromkeys(_phrases(anchor)))
        # What most anchors share, such as a standing instruction, describes the task and tells no answer.
        self._phrases = [
            phrase for phrase, count in counts.items() if count * 2 <= len(anchors) and phrase not in known
        ]

    def check(self, candidate: str) -> None:
        """Raise ValueError with the reason if the candidate is refused."""
        if not candidate.strip() or _CONTROL.search(candidate):
            raise ValueError("the rubric is empty or holds control characters")
        if "<<<DATA " in candidate or "<<<END " in candidate:
            raise ValueError("the rubric holds the `<<<DATA` or `<<<END` lines of the prompt")
        words = _spaced(candidate)
        if quoted := next((phrase for phrase in self._phrases if phrase in words), None):
            raise ValueError(f'the rubric quotes an anchor ("{quoted.strip()}") in place of a general rule')
        if dropped := unmet_directives(candidate) - self._unmet:
            demands = " ".join(f"`{each.id}`: {each.demand}" for each in DIRECTIVES if each.id in dropped)
            raise ValueError(f"the rubric drops what the old one had. {demands}")


class CallTracker:
    """The calls of one run: counted, limited, shown as progress, and journaled so that none is made twice."""

    def __init__(self, journal: ReplyJournal, limit: int | None, progress: Progress) -> None:
        self.journal, self.budget, self._progress = journal, CallBudget(limit), progress
        self._stage, self._stage_ends_at = "", 0

    @property
    def used(self) -> int:
        """Return the calls made or replayed, so that a resumed run ends where an unbroken one would."""
        return self.budget.calls + self.journal.replayed

    def tracked(self, model: Model, role: str) -> Model:
        return self.journal.journaled(self.budget.metered(model), role)

    def has_budget_for(self, calls: int) -> bool:
        return self.budget.limit is None or self.used + calls <= self.budget.limit

    @contextmanager
    def reserving(self, calls: int) -> Iterator[None]:
        """Lower the budget by that many calls within the block."""
        limit = self.budget.limit
        self.budget.limit = None if limit is None else limit - calls
        try:
            yield
        finally:
            self.budget.limit = limit

    def begin(self, stage: str, calls: int) -> None:
        self._stage, self._stage_ends_at = stage, self.used + calls
        self.show()

    def show(self) -> None:
        self._progress(f"{self._stage}; calls", self.used, max(self.used, self._stage_ends_at))

    def show_ending(self) -> None:
        self._stage = "Keeping the replies under way"
        self.show()


@dataclass
class RubricRunner:
    """A runner of rubrics on anchors, which asks each question of each rubric once.

    Its judgments steer the optimiser, so none goes into runs.jsonl as evidence.
    """

    judge: Model
    tracker: CallTracker
    # By anchor id.
    surfaces: Mapping[str, Mapping[str, str]]
    replicas: int
    jobs: int
    _answers: dict[str, dict[Question, Answer]] = field(default_factory=dict)

    def cost(self, anchors: Sequence[Anchor]) -> int:
        """Return the number of calls that one rubric takes."""
        return len(self._questions(anchors))

    def stats(self, rubric: str, anchors: Sequence[Anchor]) -> Stats:
        return measure_results(self.results(rubric, anchors))

    def results(self, rubric: str, anchors: Sequence[Anchor]) -> list[AnchorResult]:
        known = self._answers.setdefault(rubric, {})
        by_id = {anchor.id: anchor for anchor in anchors}

        def ask(question: Question) -> Answer:
            # Replicas share a prompt, so the journal needs the question to give each its own reply again.
            model = self.tracker.tracked(self.judge, repr(tuple(question)))
            anchor = by_id[question.anchor]
            return judge_pair(model, rubric, anchor, question.order, question.test, self.surfaces[anchor.id])

        missing = [question for question in self._questions(anchors) if question not in known]
        map_in_threads(
            ask,
            missing,
            self.jobs,
            on_answer=known.__setitem__,
            on_progress=lambda _: self.tracker.show(),
            on_interrupt=self.tracker.show_ending,
        )
        return [
            AnchorResult(each, {asked: known[asked] for asked in self._questions([each])}) for each in anchors
        ]

    def _questions(self, anchors: Sequence[Anchor]) -> list[Question]:
        return calibration_questions(anchors, self.replicas)


def measure_results(results: Sequence[AnchorResult]) -> Stats:
    judgments = (
        Judgment.model_construct(
            **question._asdict(),
            choice=answer.choice,
            scores=answer.scores,
            rubric="",
            anchors="",
            model="",
        )
        for result in results
        for question, answer in result.answers.items()
    )
    return measure((result.anchor for result in results), judgments)


def agreement(stats: Stats) -> float:
    return stats.anchor_agreement or 0.0


def rank(stats: Stats, settings: JudgesSettings) -> tuple[float, bool, float]:
    """Return a rubric's sort key. Consistency only breaks a tie in agreement, and only from the floor up."""
    consistency = stats.consistency if agreement(stats) >= settings.anchor_floor else None
    return agreement(stats), not _has_collapsed(stats, settings), consistency or 0.0


def training_verdict(parent: Stats, candidate: Stats, settings: JudgesSettings) -> Verdict:
    """Return whether a candidate is better than its parent on the training anchors, and why."""
    was, now = agreement(parent), agreement(candidate)
    is_higher = rank(candidate, settings) > rank(parent, settings)
    if now < settings.anchor_floor and not is_higher:
        reason = f"agreement of {shown(now)} is under the floor of {shown(settings.anchor_floor)}"
        return Verdict(BELOW_FLOOR, f"{reason}, and not above its parent's {shown(was)}")
    if _has_collapsed(candidate, settings):
        # A rubric that began so may yet be fixed by a later candidate.
        return Verdict(COLLAPSED, _collapse_reason(candidate, settings), not _has_collapsed(parent, settings))
    if signal := goodhart_signal(parent, candidate):
        return Verdict(GOODHART, signal, ends_run=True)
    reason = f"agreement {shown(was)} to {shown(now)}"
    reason += f", consistency {shown(parent.consistency)} to {shown(candidate.consistency)}"
    return Verdict(BETTER if is_higher else NO_BETTER, reason)


def held_out_fault(before: Stats, after: Stats, settings: JudgesSettings) -> str | None:
    if agreement(after) < agreement(before):
        return f"agreement fell from {shown(agreement(before))} to {shown(agreement(after))}"
    return _collapse_reason(after, settings) if _has_collapsed(after, settings) else None


def _has_collapsed(stats: Stats, settings: JudgesSettings) -> bool:
    return stats.score_spread is not None and stats.score_spread < settings.min_score_spread


def _collapse_reason(stats: Stats, settings: JudgesSettings) -> str:
    gap, least = shown(stats.score_spread), shown(settings.min_score_spread)
    return f"the mean gap between a pair's scores is {gap}, under {least}"


def _words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def _spaced(text: str) -> str:
    return f" {' '.join(_words(text))} "


def _phrases(anchor: Anchor) -> Iterator[str]:
    for text in anchor.input, anchor.better, anchor.worse:
        if len(words := _words(text)) >= _SHORTEST_TEXT:
            for start in range(max(1, len(words) - _QUOTATION + 1)):
                yield f" {' '.join(words[start : start + _QUOTATION])} "
