"""In a linear history nothing marks a pull request, so an audit goes by what an edit leaves behind."""

import pytest

from tests.outcomes.samples import ABSENT, SUPERVIBE, failure, row

GOOD = row(task="Good")
OLD = [row(task=f"Old {number}", verification=ABSENT) for number in range(3)]


@pytest.mark.parametrize(
    ("before", "after", "blocked"),
    [
        (GOOD + row(confidence=8), GOOD + row(confidence=8, outcome="partial"), False),
        (GOOD + row(confidence=8), GOOD, False),
        (GOOD + failure(iterations=ABSENT), GOOD + failure(), False),
        (GOOD + failure(iterations=ABSENT), GOOD + row(), True),
        (GOOD + failure(iterations=ABSENT), GOOD, True),
        ("".join(OLD), OLD[0] + OLD[2], True),
        ("".join(OLD), OLD[0] + OLD[1], True),
        ("".join(OLD), OLD[0] + GOOD + OLD[2], True),
        ("".join(OLD), "", True),
    ],
    ids=[
        "mended",
        "withdrawn",
        "failure mended",
        "flipped",
        "failure gone",
        "cut",
        "last",
        "edit",
        "emptied",
    ],
)
def test_only_a_real_repair_passes(repo, before, after, blocked):
    repo.commit({"README": ""})
    repo.commit({SUPERVIBE: before})
    repo.commit({SUPERVIBE: after})
    assert repo.verdict("audit").blocked == blocked
