from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gatebook.predictions import scores
from gatebook.predictions.rows import Actuals, Predictions


def scored(pairs, loops=0, quality=None, failed=False):
    predictions = Predictions.model_validate({f"estimatedQ{n}": p for n, (p, _) in enumerate(pairs)})
    measured = {f"actualQ{n}": a for n, (_, a) in enumerate(pairs)}
    actuals = Actuals.model_validate(measured | {"reworkLoops": loops, "failed": failed})
    computed = scores.compute(predictions, actuals, quality)
    return [score for _, score in computed], scores.flags(computed, actuals)


@pytest.mark.parametrize(
    ("case", "expected", "flags"),
    [
        (([(5000, 7200), (3, 5), (5, 8)], 1, 0.85), [0.64, 0.85, 0.75, 0.75], []),
        (([(0, 0)],), [1, None, 1, 1], []),
        (([(0, 4)],), [0, None, 1, 0.5], ["high-miss", "estimation-miss"]),
        (([(1, 1)], 9), [1, None, 0.25, 0.63], ["excessive-rework"]),
        (([(1, 1)], 0, 0, True), [1, 0, 0, 0.33], ["high-miss"]),
        # As floats, 0.145 and 0.285 lie just under the half.
        (([(0.145, 1)], 0, 0.285), [0.15, 0.29, 1, 0.48], ["high-miss", "estimation-miss"]),
        # Flags follow the rounded values: 0.495 and 0.595 raise none.
        (([(495, 1000)], 0), [0.5, None, 1, 0.75], []),
        (([(69, 100)], 2), [0.69, None, 0.5, 0.6], []),
        (([(1e308, 1e-308)],), [0, None, 1, 0.5], ["high-miss", "estimation-miss"]),
    ],
)
def test_scores_and_flags(case, expected, flags):
    assert scored(*case) == (expected, flags)


def naive(pairs, loops, quality, failed):
    def nearest(value):
        return min((Fraction(n, 100) for n in range(100, -1, -1)), key=lambda near: abs(near - value))

    each = [1 - abs(p - a) / max(p, a) if p or a else 1 for p, a in pairs]
    parts = [
        nearest(Fraction(sum(each), len(each))),
        None if quality is None else nearest(quality),
        0 if failed else Fraction({0: "1", 1: "0.75", 2: "0.5"}.get(loops, "0.25")),
    ]
    present = [part for part in parts if part is not None]
    overall = nearest(Fraction(sum(present), len(present)))
    raised = [
        ("high-miss", overall < Fraction(3, 5)),
        ("estimation-miss", parts[0] < Fraction(1, 2)),
        ("excessive-rework", loops > 2),
    ]
    return [part if part is None else float(part) for part in (*parts, overall)], [
        f for f, up in raised if up
    ]


AMOUNTS = st.integers(0, 40).map(Decimal) | st.decimals(0, 2000, places=3) | st.just(Decimal(200))


@settings(max_examples=150)
@given(
    st.lists(st.tuples(AMOUNTS, AMOUNTS), min_size=1, max_size=4),
    st.integers(0, 5),
    st.none() | st.decimals(0, 1, places=3),
    st.booleans(),
)
def test_agrees_with_a_naive_scorer(pairs, loops, quality, failed):
    def given_as(kind):
        amounts = [(kind(p), kind(a)) for p, a in pairs]
        return amounts, loops, None if quality is None else kind(quality), failed

    assert scored(*given_as(float)) == naive(*given_as(Fraction))


def test_the_tolerance_is_inclusive_at_every_hundredth():
    for n in range(100):
        assert scores.agree((n + 1) / 100, n / 100)
        assert scores.agree(n / 100, (n + 1) / 100)
        assert not scores.agree((n * 100 + 101) / 10_000, n / 100)
