"""`calibration/panel.yaml`, and what it lacks to be a sign-off on a rubric."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gatebook.formats.errors import Unreadable
from gatebook.formats.text import quoted
from gatebook.git.tree import Tree
from gatebook.judges.layout import Layout
from gatebook.judges.panel_file import MANDATES, Panel, Reviewer, parse
from gatebook.model import Finding, Rule, Severity

INVALID = Rule(
    "judges/invalid-panel",
    Severity.ERROR,
    "`panel.yaml` cannot be read, or lacks the rubric, a mandate, a verdict or a review.",
    "A sign-off that cannot be checked is not one.",
    "Correct it, delete it, or write a new one with `gatebook judge panel`.",
    "- {mandate: red team, verdict: fine}",
    "- {mandate: red team, name: Support lead, verdict: pass, review: Padding earns nothing.}",
)
CLONES = Rule(
    "judges/panel-of-clones",
    Severity.WARNING,
    "A panel repeats one mandate in place of the others, or gives one review under several mandates.",
    "One reviewer sampled four times has the same blind spots four times.",
    "Have each of the four mandates reviewed on its own terms, or run `gatebook judge panel`.",
)
RULES = (INVALID, CLONES)

_LABELS = re.compile(rf"\b(?:{'|'.join(MANDATES).replace('-', '.?')}|reviewer\W*\d*)\b")


@dataclass(frozen=True)
class SignOff:
    """`lacks` holds one clause for each reason why there is no sign-off, and is empty where there is one."""

    lacks: tuple[str, ...]
    findings: tuple[Finding, ...] = ()
    panel: Panel | None = None

    @property
    def is_given(self) -> bool:
        return not self.lacks

    @property
    def summary(self) -> str:
        """For a report: who signed off, or why nobody did."""
        if self.lacks or self.panel is None:
            return f"none: {'; '.join(self.lacks)}"
        names = list(dict.fromkeys(reviewer.name for reviewer in self.panel.reviewers))
        alone = ", which held all four mandates" if len(names) == 1 else ""
        return f"{'model-made' if self.panel.is_model_made else 'by people'}: {', '.join(names)}{alone}"


def sign_off(tree: Tree, layout: Layout, rubric_id: str) -> SignOff:
    """`rubric_id` is the blob id of the present evaluator.md."""
    if tree.kind(layout.panel) is None:
        return SignOff(("no panel has reviewed the rubric",))
    try:
        panel = parse(tree.text(layout.panel))
    except Unreadable as error:
        finding = INVALID.finding(layout.panel, error.line, error.message, hint=error.hint)
        return SignOff(("panel.yaml cannot be read",), (finding,))
    findings = (CLONES.finding(layout.panel, each.line, why) for each, why in clones(panel.reviewers)[:1])
    return SignOff(tuple(lacks(panel, rubric_id)), tuple(findings), panel)


def lacks(panel: Panel, rubric_id: str) -> Iterator[str]:
    if not rubric_id.startswith(panel.rubric):
        yield f"the panel reviewed another rubric ({panel.rubric[:12]}, not {rubric_id[:12]})"
    if missing := _missing(panel.reviewers):
        yield f"no reviewer has the mandate {' or '.join(missing)}"
    for mandate in MANDATES:
        objecting = [each for each in panel.reviewers if each.mandate == mandate and each.objects]
        if objecting:
            first = objecting[0]
            yield f"the {mandate} reviewer objects: {quoted((*first.objections, first.review)[0])}"
    for _, why in clones(panel.reviewers)[:1]:
        yield why


def clones(reviewers: Sequence[Reviewer]) -> list[tuple[Reviewer, str]]:
    """The reviewers who repeat an earlier one where another view was needed, each with the reason."""
    found, mandates, mandate_by_words = [], set[str](), dict[tuple[str, ...], str]()
    is_short = bool(_missing(reviewers))
    for reviewer in reviewers:
        mandate = reviewer.mandate
        first = mandate_by_words.setdefault(_words(reviewer), mandate)
        if is_short and mandate in mandates:
            found.append((reviewer, f"a panel of clones: {mandate} is repeated in place of other mandates"))
        elif first != mandate:
            found.append((reviewer, f"a panel of clones: {first} and {mandate} give the same review"))
        mandates.add(mandate)
    return found


def _missing(reviewers: Sequence[Reviewer]) -> list[str]:
    held = {reviewer.mandate for reviewer in reviewers}
    return [mandate for mandate in MANDATES if mandate not in held]


def _words(reviewer: Reviewer) -> tuple[str, ...]:
    """A review, less the names that a copy would change."""
    own_name = rf"(?<!\w){re.escape(reviewer.name.casefold())}(?!\w)"
    return tuple(re.findall(r"\w+", _LABELS.sub("", re.sub(own_name, "", reviewer.review.casefold()))))
