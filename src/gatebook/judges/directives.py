"""The eight directives that a rubric is held to, most important first. The gate and the panel share them."""

from typing import NamedTuple


class Directive(NamedTuple):
    # It names the directive in findings and in panel reviews.
    id: str
    title: str
    # What a rubric must do to meet it.
    demand: str


DIRECTIVES = (
    Directive(
        "grounding",
        "Grounded, specific feedback",
        "Tie each criterion to the surfaces, and ask for feedback that names the error, not a bare number.",
    ),
    Directive(
        "defaults",
        "A default for close calls",
        "Say which way a borderline call goes, so that one output always gets one score.",
    ),
    Directive(
        "partial-credit",
        "Partial credit",
        "Say for each criterion what an output earns that meets it in part.",
    ),
    Directive(
        "no-overlap",
        "No overlap",
        "Give each fault one criterion, so that none is counted twice.",
    ),
    Directive(
        "abstention",
        "Abstention",
        "Say what the judge does when a surface is missing or insufficient, so that it never guesses.",
    ),
    Directive(
        "order-neutrality",
        "Order neutrality",
        "Have each output judged on its own before any comparison, whichever is shown first.",
    ),
    Directive(
        "bounded-score",
        "A bounded score",
        "Define the score from 0 to 1, as a weighted sum of the criteria.",
    ),
    Directive(
        "importance-order",
        "Most important first",
        "Open by saying that the directives are listed most important first, and list them so.",
    ),
)
