"""The benchmark's tuning half holds, and its measure is strict."""

import pytest

from benchmarks.intent import run


@pytest.fixture(scope="module")
def tuning():
    return run.score(run.HERE / "tuning")


def test_no_good_set_is_blocked(tuning):
    assert [each.has("error") for each in tuning if not each.fault] == [False] * 6


def test_each_bad_set_is_caught_on_its_line(tuning):
    assert [each.caught_by("error", "warning") for each in tuning if each.fault] == [True] * 6


@pytest.mark.parametrize(
    "other",
    [{"line": 2}, {"path": "docs/specs/a/spec.md"}, {"rule": "intent/off-topic"}, {"severity": "note"}],
)
def test_a_near_miss_is_no_catch(other):
    fault = {"kind": "vague", "file": "evals/ac-1.md", "line": 1}
    hit = {"rule": "intent/vague-eval", "path": "docs/specs/a/evals/ac-1.md", "line": 1, "severity": "error"}
    assert run.Scored("a", fault, [hit]).caught_by("error", "warning")
    assert not run.Scored("a", fault, [hit | other]).caught_by("error", "warning")
