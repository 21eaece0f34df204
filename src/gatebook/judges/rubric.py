"""Signs of the eight directives in `evaluator.md`. Words are all that this can see, so it only warns."""

import re
from collections.abc import Iterator, Sequence

from gatebook.formats import outline
from gatebook.formats.outline import Block, Shape
from gatebook.judges import rules
from gatebook.judges.directives import DIRECTIVES
from gatebook.model import Finding


def _near(one: str, other: str) -> str:
    return rf"(?:{one})[^\n]{{0,120}}?(?:{other})|(?:{other})[^\n]{{0,120}}?(?:{one})"


_INPUTS = r"surface|source|input|context|document|transcript|evidence"
_ORDER = r"\border|position|(?:shown|presented|listed|comes?|appears?) (?:first|second)"
# For each directive: what the rubric would lack, and the words that show that it does not.
_SIGNS = {
    "grounding": {
        "ties no criterion to the surfaces": "surface|"
        + _near(r"support|ground|against|backed|\bcite", _INPUTS),
        "asks for no specific feedback": _near(
            r"feedback|explain|explanation|rationale|critique|reason|report",
            r"specific|\bnam(?:e|ing)|quot|\bcit(?:e|ing)|exact|concrete|which|identif|\beach\b",
        )
        + r"|\b(?:name|quote|cite|identify) (?:the|each|every|any)\b",
    },
    "defaults": {
        "gives no default for a close call": r"borderline|close call|call is close|in doubt|tie-?break|unsure"
        r"|uncertain|ambiguous|either way|defaults? to|by default|\btorn\b|between two|round down|too close"
    },
    "partial-credit": {
        "gives no partial credit": r"partial|partly|in part\b|\bhalf\b|proportion|fraction|share of|pro rata"
        r"|(?<![\d.])0?\.50? (?:if|when|for)\b|(?:earns?|scores?|gets?|gives?) 0?\.[1-9]|(?:deduct|subtract)"
    },
    "no-overlap": {
        "does not keep a fault from counting twice": r"overlap|double.?(?:count|penal)|\btwice\b|one home"
        r"|(?:only|exactly|just) (?:once|one criteri)|one criterion"
        r"|single criterion|mutually exclusive|disjoint"
        r"|\b(?:count|penali[sz]|scor)\w* (?:\w+ ){0,3}(?:once|again)\b"
    },
    "abstention": {
        "does not say what to do when a surface is missing": r"ungroundable|abstain|abstention"
        r"|(?:never|not|n't) guess|insufficient|unavailable|unreadable|not enough (?:information|evidence)|"
        + _near(
            rf"\b(?:if|when|where)\b[^\n.]{{0,40}}(?:{_INPUTS})",
            r"missing|absent|empty|lack",
        )
        + r"|(?:cannot|can't) be (?:judged|grounded|verified|checked)"
    },
    "order-neutrality": {
        "does not rule out that the order of outputs matters": _near(
            _ORDER,
            r"neutral|irrelevant|regardless|ignore"
            r"|(?:not|never|n't) (?:\w+ )?(?:affect|matter|change|sway|influence)",
        )
        + r"|before (?:you )?compar|"
        + _near(
            r"\b(?:each|every|both) (?:output|response|answer|candidate|one)",
            r"independently|its own|alone|separately",
        )
    },
    "bounded-score": {
        "does not bound the score from 0 to 1": r"\b0(?:\.0+)? ?(?:,|\.\.|to|and|-|\u2013)"
        r" ?1(?:\.0+)?\b(?!\.\d)"
        r"|zero (?:to|and) one|" + _near(r"\b1\.0\b", r"\b0(?:\.0)?\b(?!\.\d)"),
        "does not say how the criteria add up": r"weight|\bsum\b|average|\bmean of|add up|score ?=|\btotal\b",
    },
    "importance-order": {
        "does not say that the most important comes first": r"most.important|importance|priority|precedence"
        r"|matters? most|most to least"
    },
}
_CRITERIA = re.compile(r"criteri|dimension|scoring", re.IGNORECASE)
_LEAST_WORDS = 6


def findings(text: str, path: str) -> Iterator[Finding]:
    blocks = outline.read(text)
    words = "\n".join(block.text for block in blocks).casefold().replace("\u2019", "'")
    for directive in DIRECTIVES:
        signs = _SIGNS[directive.id].items()
        if lacking := [lack for lack, pattern in signs if not re.search(pattern, words)]:
            message = f"the rubric {', and '.join(lacking)}"
            yield rules.DIRECTIVE.finding(path, None, message, hint=directive.demand, key=directive.id)
    for first, again in list(_repeated_criteria(blocks))[:1]:
        message, hint = f"this criterion repeats the one on line {first.line}", "Keep one of the two."
        yield rules.DIRECTIVE.finding(path, again.line, message, hint=hint, key="repeated")


def _repeated_criteria(blocks: Sequence[Block]) -> Iterator[tuple[Block, Block]]:
    """Items straight under a heading such as "Criteria" that differ in nothing but numbers."""
    seen: dict[tuple[str, ...], Block] = {}
    is_among_criteria = False
    for block in blocks:
        if block.shape is Shape.HEADING:
            is_among_criteria, seen = bool(_CRITERIA.search(block.text)), {}
        elif is_among_criteria and block.shape in (Shape.ITEM, Shape.ROW) and block.depth <= 1:
            words = tuple(re.findall(r"[^\W\d]+", block.text.casefold()))
            if len(words) >= _LEAST_WORDS and seen.setdefault(words, block) is not block:
                yield seen[words], block


def unmet(text: str) -> set[str]:
    """The ids of the directives that the gate would warn of."""
    return {found.key for found in findings(text, "")} & {each.id for each in DIRECTIVES}
