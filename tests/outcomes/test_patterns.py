"""An agent's last rows, and the failures that repeat in them."""

import io
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatebook.files.tail import DiskReader
from gatebook.outcomes import patterns
from tests.outcomes.samples import failure, row


class InMemory(DiskReader):
    def __init__(self, text):
        super().__init__(Path(), "outcomes.jsonl")
        self._open = lambda file: io.BytesIO(text.encode())


def actions(ledger):
    window = patterns.last_rows(InMemory(ledger), ["reviewer"])["reviewer"]
    return [pattern.action for pattern in patterns.find_patterns([entry for _, entry in window])]


@pytest.mark.parametrize(
    ("ledger", "expected"),
    [
        (failure("stale-context") + failure("missing-context"), ["audit"]),
        (failure("stale-context", "missing-context"), []),
        (failure("missing-skill", "wrong-approach") * 2, ["strengthen", "persona-review"]),
        (failure("tool-failure") * 2, []),
        (failure("missing-skill") + failure("missing-skill", outcome="partial"), []),
        (failure("missing-skill") + failure("missing-skill", agent="code-reviewer"), []),
        (
            failure("missing-skill") + row() * 18 + row(agent="x") * 900 + failure("missing-skill"),
            ["strengthen"],
        ),
        (failure("missing-skill") + row() * 19 + failure("missing-skill"), []),
        ('{"agent":"Reviewer","outcome":"Failed","blockers":"Missing Skill"}\n' * 2, ["strengthen"]),
    ],
    ids=range(9),
)
def test_patterns(ledger, expected):
    assert actions(ledger) == expected


def test_an_agent_is_one_however_its_accents_are_stored():
    ledger = row(agent="Rene\u0301") + row(agent="ren\u00e9")
    assert [len(window) for window in patterns.last_rows(InMemory(ledger), ["REN\u00c9"]).values()] == [2]


NAMES = st.sampled_from(["a", " A", "ab", "Évé", "éVÉ", 'q"\\', "審査"])


@given(
    st.lists(st.tuples(NAMES, NAMES, st.booleans(), st.sampled_from(["\n", "\r\n", "\n{\n"])), max_size=70),
    NAMES,
)
def test_window_agrees_with_reading_everything(rows, agent):
    ledger = "".join(
        json.dumps({"of": {"agent": other}, "agent": name, "task": f"{n} " * 700}, ensure_ascii=escape) + end
        for n, (name, other, escape, end) in enumerate(rows)
    )
    own = [n for n, (name, *_) in enumerate(rows) if name.strip().lower() == agent.strip().lower()]
    (window,) = patterns.last_rows(InMemory(ledger), [agent]).values()
    assert [int(entry.task.split()[0]) for _, entry in window] == own[-20:]
