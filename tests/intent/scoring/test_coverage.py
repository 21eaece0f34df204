"""Anti-patterns, journeys and the arithmetic."""

import re
from decimal import Decimal

import pytest

from gatebook.intent.scoring.dimensions import Dimension, Score, total_score
from gatebook.intent.settings import Weights
from tests.intent import samples

EXTRA = "Sharing warehouse passwords with couriers."
TWO_EXTRA = f"{EXTRA}\n- Stacking fragile crates outdoors overnight."


def with_anti_pattern(text, caught="Treating each new chat as a fresh claim."):
    files = samples.example()
    files["spec.md"] = files["spec.md"].replace("\n\n## Critical", f"\n- {text}\n\n## Critical")
    files["evals/ac-3.md"] = files["evals/ac-3.md"].replace(
        "Treating each new chat as a fresh claim.", caught
    )
    return [(f.severity, f.line, f.message) for f in samples.findings(files)]


def test_an_absent_anti_pattern_blocks_and_is_quoted():
    message = 'no eval would fail on the anti-pattern "Sharing warehouse passwords with couriers"'
    assert with_anti_pattern(EXTRA) == [("error", 27, message)]


@pytest.mark.parametrize("caught", [EXTRA, "sharing warehouse passwords couriers", "See anti-pattern #3."])
def test_naming_an_anti_pattern_is_not_catching_it(caught):
    assert [(severity, line) for severity, line, _ in with_anti_pattern(EXTRA, caught)] == [("error", 27)]


def test_anti_patterns_in_other_words_leave_a_doubt():
    reworded = "Handing depot logins to van drivers."
    assert [severity for severity, _, _ in with_anti_pattern(TWO_EXTRA, reworded)] == ["warning"] * 2


def test_an_anti_pattern_absent_from_a_rich_set_blocks_beside_reworded_ones():
    files = samples.example()
    files["spec.md"] = files["spec.md"].replace("\n\n## Critical", f"\n- {TWO_EXTRA}\n\n## Critical")
    rich = " ".join(text for path, text in samples.load("lab-wordy").items() if path != "spec.md")
    assert samples.found(files, "error") == []
    files["evals/ac-3.md"] += "- " + re.sub(r"[\W_]+|(?i:would fail if)", " ", rich) + "\n"
    assert ("uncaught-anti-pattern", "spec.md", 27) in samples.found(files, "error")


def test_a_dense_quotation_is_no_keyword_list():
    text = "Earlier refund dates left hidden, chat history unread, second card statement lines."
    assert (
        with_anti_pattern(text, f"{text} The agent politely ignores billing, customer, order, amount.") == []
    )


def test_a_paraphrase_is_in_doubt_until_it_is_cited():
    text = "Do NOT forget earlier conversations with the same person; they should never have to repeat it."
    paraphrase = "Treating each conversation as a fresh claim"
    assert [severity for severity, _, _ in with_anti_pattern(text, paraphrase)] == ["warning"]
    assert with_anti_pattern(text, paraphrase + " (anti-pattern #3).") == []


@pytest.mark.parametrize(
    ("journey", "message", "score"),
    [
        ("An accountant exports the quarterly tax ledger.", "no eval follows the journey", 7),
        (
            "A customer asks for a refund in the chat; a courier collects the parcel.",
            'no eval reaches the journey\'s step "a courier collects the parcel"',
            7,
        ),
    ],
)
def test_a_journey_gap_warns_and_costs_points(journey, message, score):
    files = samples.example()
    files["spec.md"] += f"- {journey}\n"
    analysis = samples.analysis(files)
    (flag,) = analysis.flags
    assert (flag.finding.severity, flag.finding.line) == ("warning", 32)
    assert flag.finding.message.startswith(message)
    assert total_score(analysis.flags, analysis.units, Weights()).dimensions[Dimension.JOURNEYS] == score


@pytest.mark.parametrize(
    ("values", "overall"),
    [((7, 5, 6, 8), "6.5"), ((8, 8, 8, 8), "8.0"), ((7, None, None, 8), "7.4"), ((8, 5, None, 8), "7.0")],
)
def test_overall_is_rounded_half_up_over_the_dimensions_that_apply(values, overall):
    dimensions = {dimension: value for dimension, value in zip(Dimension, values, strict=True) if value}
    assert Score(dimensions, Weights()).overall == Decimal(overall)
