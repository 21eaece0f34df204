"""The ways of saving time and memory, each against the plain way."""

import random
import tracemalloc
from collections import Counter

import pytest

from gatebook.gates.ledger import condensing, difference, moves, spans
from gatebook.gates.ledger.novelty import NewLines
from gatebook.gates.tally import Tally
from gatebook.readers import jsonl
from tests.support.ledgers import LOG, found, policy, row, rows


def versions(seed, count):
    """A small ledger and some changed copies, with duplicates, blank lines and lines that are not rows."""
    chance = random.Random(seed)
    ids = chance.choice([3, 1000])

    def line():
        return chance.choice([row(chance.randrange(ids))] * 8 + ["torn\n", "\n", '{"id": 1}\r\n'])

    first = [line() for _ in range(chance.randrange(12))]
    yield "".join(first).encode()
    for _ in range(count - 1):
        lines = list(first)
        for _ in range(chance.randrange(1, 4)):
            at = chance.randrange(len(lines) + 1)
            lines[at : at + chance.randrange(2)] = chance.choice(
                [[], [line()], chance.choices(lines or [""])]
            )
        yield "".join(lines).encode().removesuffix(chance.choice([b"", b"\n"]))


def test_a_tally_counts_as_a_counter_does():
    chance, tally, counter = random.Random(0), Tally(), Counter()
    assert not tally
    for _ in range(5000):
        text, amount = b"%d" % chance.randrange(2000), chance.randrange(-300, 300)
        counter[text] += amount
        assert tally.add(text, amount) == counter[text]
    assert all(tally[b"%d" % number] == counter[b"%d" % number] for number in range(2500))
    assert [tally.setdefault(b"new", 7), tally.setdefault(b"new", 8)] == [7, 7]


def test_condensing_changes_no_difference(monkeypatch):
    pairs = [tuple(versions(seed, 2)) for seed in range(1000)]
    in_full = [difference.compare(*pair) for pair in pairs]
    monkeypatch.setattr(condensing, "_SMALL_BYTES", 0)
    monkeypatch.setattr(spans, "_CHUNK", 16)
    for pair, expected in zip(pairs, in_full, strict=True):
        assert difference.compare(*pair) == expected, pair


def test_the_rows_between_two_changes_are_not_held(monkeypatch):
    monkeypatch.setattr(spans, "_CHUNK", 1024)
    old = rows(*range(10_000)).encode()
    new = old.replace(b"failed", b"success", 1) + row(-1).encode()
    tracemalloc.start()
    try:
        changes = difference.compare(old, new)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert [line.number for line in changes.lost] == [1]
    assert peak < len(old)


def test_a_line_is_new_where_no_parent_has_so_many_copies():
    for seed in range(500):
        one, two, three, head = versions(seed, 4)
        parents = [[one], [two, three]]
        spare, expected = Counter(), []
        for files in parents:
            spare |= Counter(line.text for file in files for line in jsonl.lines(file))
        for line in jsonl.lines(head):
            spare[line.text] -= 1
            expected += [line] if spare[line.text] < 0 else []
        assert list(NewLines(head, parents)) == expected, seed


def test_each_of_many_renamed_ledgers_is_compared_with_its_heir_alone(repo, monkeypatch):
    old = {f"logs/old-{n}.jsonl": rows(n, n + 100, n + 200) for n in range(12)}
    new = {path.replace("old", "new"): text + row(999) for path, text in old.items()}
    new["logs/new-3.jsonl"] = rows(3, 203)
    repo.commit(policy() | old)
    repo.stage(dict.fromkeys(old) | new)
    compared = []
    monkeypatch.setattr(moves, "compare", lambda *pair: compared.append(pair) or difference.compare(*pair))
    verdict = repo.verdict("check", "--staged")
    assert found(verdict) == [("row-removed", 2)]
    assert verdict.errors[0]["path"] == "logs/old-3.jsonl"
    assert len(compared) == len(old)


@pytest.mark.parametrize(("last", "rival"), [(row(2, "success"), "logs/old/b.jsonl:2"), (row(2), None)])
def test_a_key_is_looked_up_in_the_other_archives(repo, last, rival):
    archives = {"logs/old/a.jsonl": rows(1, 2), "logs/old/b.jsonl": row(3) + last}
    repo.commit(policy(unique="id", archive="logs/old/*.jsonl") | archives | {LOG: row(4)})
    repo.write({LOG: row(4) + row(1, "success")})
    places = {f["path"]: f["message"].split("`")[3] for f in repo.verdict("check").findings}
    mutual = {"logs/old/a.jsonl": rival, "logs/old/b.jsonl": "logs/old/a.jsonl:2"} if rival else {}
    assert places == {LOG: "logs/old/a.jsonl:1", **mutual}
