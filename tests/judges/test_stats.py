import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gatebook.judges import rows
from gatebook.judges.stats import measure
from tests.support.judges import ORDERS, anchors, jsonl, judgment, runs
from tests.support.repo import Folder

COMMAND = "judge", "stats", "--anchors", "anchors.jsonl", "--runs", "runs.jsonl"


def measured(judgments, pairs=()):
    return measure(rows.read_anchors(jsonl(pairs).encode()), rows.read_judgments(jsonl(judgments).encode()))


def run(tmp_path, anchor_text, run_text, *options):
    folder = Folder(tmp_path)
    folder.write({"anchors.jsonl": anchor_text, "runs.jsonl": run_text})
    return folder.gatebook(*COMMAND, *options)


def test_what_was_not_measured_is_null(tmp_path):
    found = json.loads(run(tmp_path, "", "", "--format", "json").out)
    assert set(found.values()) == {0, None}
    assert measured(runs(3)).repeat_variance is measured(runs(3)).score_spread is None


@pytest.mark.parametrize("replicas", [1, 10])
def test_fifteen_pairs_are_no_proof_however_often_they_are_asked(replicas):
    stats = measured(runs(15, replicas=replicas))
    assert (stats.anchor_agreement, stats.anchor_agreement_high) == (1, 1)
    assert stats.anchor_agreement_low == pytest.approx(15 / (15 + 1.96**2), abs=1e-4)


def test_ties_and_nulls_are_misses_and_two_nulls_do_not_agree():
    stats = measured(runs(4, lambda anchor, *_: ["better", "worse", "tie", None][anchor], replicas=2))
    assert (stats.anchor_agreement, stats.swap_symmetry, stats.repeat_agreement) == (0.25, 0.75, 0.75)
    assert (stats.unusable, stats.position_bias) == (4, 0)


@pytest.mark.parametrize(("place", "bias"), [("better-first", 1), ("worse-first", -1)])
def test_a_judge_that_picks_by_place(place, bias):
    stats = measured(runs(5, lambda _, order, __: "better" if order == place else "worse"))
    assert (stats.anchor_agreement, stats.swap_symmetry, stats.position_bias) == (0.5, 0, bias)


def test_variance_is_over_scores_or_else_over_choices():
    scored = [judgment(replica=n, scores={"better": b, "worse": 0.2}) for n, b in enumerate([0.5, 0.9])]
    assert (measured(scored).repeat_variance, measured(scored).score_spread) == (0.02, 0.5)
    assert measured([judgment(), judgment(choice="worse", replica=1)]).repeat_variance == 0.25


def test_another_rubric_is_no_replica_and_no_swap():
    stats = measured([judgment(), judgment(rubric="3" * 40), judgment(order="worse-first", model="other")])
    assert stats.repeat_agreement is stats.swap_symmetry is None


def test_more_runs_on_an_easy_pair_leave_the_balanced_figure_alone():
    padding = [judgment(replica=n) for n in range(1, 17)]
    stats = measured(runs(2, lambda anchor, *_: "worse" if anchor else "better") + padding)
    assert (stats.anchor_agreement, stats.balanced_agreement) == (0.9, 0.5)


def test_the_other_three_tests_and_independence():
    reworded = [judgment(n, choice="worse", test="paraphrase", replica=n) for n in range(4)]
    same = [judgment(choice=choice, test="self-compare") for choice in ("tie", "better")]
    judged = runs(4, lambda anchor, *_: "worse" if anchor else "better")
    stats = measured(
        [*judged, *reworded, *same, judgment(choice=None, test="near-paraphrase")], anchors(4, 1)
    )
    assert (stats.paraphrase_invariance, stats.self_compare_neutrality) == (0.75, 0.5)
    assert (stats.near_paraphrase_neutrality, stats.independent_fraction) == (0, 0.25)
    assert (stats.anchor_agreement, stats.consistency) == (0.25, 0.5625)


CHOICES = st.sampled_from(["better", "worse", "tie", None])


@settings(max_examples=50)
@given(st.lists(st.tuples(CHOICES, CHOICES), min_size=1, max_size=20), st.randoms(use_true_random=False))
def test_agreement_and_symmetry_match_a_plain_count_in_any_row_order(pairs, random):
    judgments = runs(len(pairs), lambda anchor, order, _: pairs[anchor][ORDERS.index(order)])
    random.shuffle(judgments)
    stats = measured(judgments)
    right = sum(pair.count("better") for pair in pairs)
    alike = sum(first == second is not None for first, second in pairs)
    assert stats.anchor_agreement == pytest.approx(right / 2 / len(pairs), abs=1e-6)
    assert stats.swap_symmetry == pytest.approx(alike / len(pairs), abs=1e-6)
    assert 0 <= stats.anchor_agreement_low <= stats.anchor_agreement <= stats.anchor_agreement_high <= 1


def test_files_as_people_save_them(tmp_path):
    pairs, judgments = jsonl(anchors(2)), jsonl(runs(2, lambda anchor, *_: "better" if anchor else None))
    messy = judgments.replace('"better"', '"Better"').replace("null", '"null"').replace(": 0", ': "0"')
    clean = run(tmp_path, pairs, judgments)
    assert "0.500 (95% interval 0.095 to 0.905, over 2 pairs)" in clean.out
    assert run(tmp_path, "\ufeff" + pairs.rstrip(), messy.replace("\n", "\r\n\r\n")) == clean


@pytest.mark.parametrize(
    ("pairs", "judgments", "message"),
    [
        (anchors(1) * 2, [], 'anchors.jsonl:2: the id `"a0"` is already on line 1'),
        ([], [judgment(), judgment(choice="A")], "runs.jsonl:2: `choice` must be better, worse or tie"),
        (
            [],
            [judgment(scores={"better": 9, "worse": 0})],
            "runs.jsonl:1: `scores.better` must be from 0 to 1",
        ),
    ],
)
def test_a_bad_row_is_named_and_never_skipped(tmp_path, pairs, judgments, message):
    result = run(tmp_path, jsonl(pairs), jsonl(judgments))
    assert (result.code, result.out) == (2, "")
    assert message in result.err
