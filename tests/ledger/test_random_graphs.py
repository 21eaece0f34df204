"""Random commit graphs, judged by the gate and by a naive checker that shares no code with it."""

import json
import random
from collections import Counter
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatebook.rows.difference import compare

LEDGER = "events.jsonl"


class Graph:
    """Commits are numbered; each has a list of parents and a list of rows."""

    def __init__(self, seed, with_reverts):
        self.random = random.Random(seed)
        self.ids = count()
        self.parents, self.rows = [[]], [[self.fresh(), self.fresh()]]
        self.reached = [{0}]
        self.with_reverts = with_reverts
        tips = [0]
        for _ in range(40):
            tip = self.random.choice(tips)
            if len(tips) > 1 and self.random.random() < 0.25:
                tips = self.merge(tips)
            else:
                tips = [t for t in tips if t != tip or (len(tips) < 4 and self.random.random() < 0.3)]
                tips.append(self.add([tip], self.altered(tip)))
        while len(tips) > 1:
            tips = self.merge(tips)

    def fresh(self):
        return json.dumps({"id": next(self.ids), "ok": False})

    def add(self, parents, rows):
        self.parents.append(parents)
        self.rows.append(rows)
        self.reached.append({len(self.reached)}.union(*map(self.ancestors, parents)))
        return len(self.rows) - 1

    def ancestors(self, commit):
        return self.reached[commit]

    def forks(self, one, other):
        shared = self.ancestors(one) & self.ancestors(other)
        return [c for c in shared if not any(c in self.parents[d] for d in shared)]

    def altered(self, tip):
        rows, dice = list(self.rows[tip]), self.random.random()
        at = self.random.randrange(len(rows)) if rows else None
        if self.with_reverts and self.parents[tip] and dice > 0.85:
            return list(self.rows[self.parents[tip][0]])
        if at is None or dice < 0.55:
            rows.append(self.fresh())
        elif dice < 0.65:
            rows.insert(at, self.fresh())
        elif dice < 0.72:
            rows[at] = json.dumps(json.loads(rows[at]) | {"ok": next(self.ids)})
        elif dice < 0.79:
            del rows[at]
        elif dice < 0.82 and not self.with_reverts:
            rows.append(rows.pop(at))
        return rows

    def merge(self, tips):
        chosen = self.random.sample(tips, 3 if len(tips) > 2 and self.random.random() < 0.2 else 2)
        rows = list(dict.fromkeys(row for tip in chosen for row in self.rows[tip]))
        if self.random.random() < 0.15:
            rows = list(self.rows[chosen[0]])
        elif not (self.with_reverts and self.random.random() < 0.3):
            rows = [row for row in rows if not any(self.inherits(row, tip, chosen) for tip in chosen)]
        return [tip for tip in tips if tip not in chosen] + [self.add(chosen, rows)]

    def at_fork(self, row, one, other):
        forks = self.forks(one, other)
        having = [fork for fork in forks if row in self.rows[fork]]
        return having and not any(self.at_fork(row, a, b) for a in having for b in forks if b not in having)

    def inherits(self, row, parent, parents):
        return any(self.at_fork(row, parent, other) for other in parents if row not in self.rows[other])

    def dropped(self, commit):
        parents = self.parents[commit]
        gone = [(row, p) for p in parents for row in self.rows[p] if row not in self.rows[commit]]
        return {row for row, parent in gone if not self.inherits(row, parent, parents)}

    def is_undone_edit(self, row):
        """An edited row, of which an earlier version is the one that survives."""
        fields = json.loads(row)
        versions = [other["ok"] for other in map(json.loads, self.rows[-1]) if other["id"] == fields["id"]]
        return any(version < fields["ok"] for version in versions)

    def reorders(self, commit):
        if len(self.parents[commit]) != 1:
            return False
        old, new = self.rows[self.parents[commit][0]], self.rows[commit]
        return [row for row in old if row in new] != [row for row in new if row in old]

    def reorders_for_good(self, commit):
        """No later commit has the moved row ahead of its old neighbour again, and this one undoes nothing."""
        if not self.reorders(commit):
            return False
        old, moved = self.rows[self.parents[commit][0]], self.rows[commit][-1]
        pair = [moved, old[old.index(moved) + 1]]
        orders = {c: [row for row in rows if row in pair] for c, rows in enumerate(self.rows)}
        later = [c for c in orders if commit in self.ancestors(c)]
        earlier = self.ancestors(commit) - {commit}
        return all(orders[c] == pair[::-1] for c in later) and all(orders[c] != pair[::-1] for c in earlier)

    def write(self, repo):
        """Make the commits, and return each one's number by its id."""
        stream = []
        for number, (parents, rows) in enumerate(zip(self.parents, self.rows, strict=True)):
            data = "".join(f"{row}\n" for row in rows)
            stream += [
                "commit refs/heads/main",
                f"mark :{number + 1}",
                f"committer T <t@example.com> {number} +0000",
            ]
            stream += ["data 0", *(f"{'merge' if n else 'from'} :{p + 1}" for n, p in enumerate(parents))]
            stream += [f"M 100644 inline {LEDGER}", f"data {len(data)}", data]
        repo.git("fast-import", "--quiet", "--export-marks=.git/marks", stdin="\n".join(stream))
        return {
            line.split()[1]: int(line.split()[0][1:]) - 1 for line in repo.read(".git/marks").splitlines()
        }


def blamed(repo, graph):
    """The commits with an error, by whether it is about order."""
    numbers, errors = graph.write(repo), repo.verdict("audit", LEDGER).errors
    by_order = [(numbers[error["commit"]], error["rule"] == "ledger/rows-reordered") for error in errors]
    return ({commit for commit, is_order in by_order if is_order == wanted} for wanted in (False, True))


@pytest.mark.parametrize("seed", range(30))
def test_audit_blames_the_commits_that_the_naive_checker_does(repo, seed):
    graph = Graph(seed, with_reverts=False)
    for_losses, for_order = blamed(repo, graph)
    commits = range(len(graph.rows))
    lost = {commit: graph.dropped(commit) - set(graph.rows[-1]) for commit in commits}
    # A merge that prefers the original to the edit is a revert, which this checker does not judge.
    # Nor does it say who answers for a row that was lost twice.
    again = {c: set().union(*(lost[earlier] for earlier in graph.ancestors(c) - {c})) for c in commits}
    assert {c for c in commits if not all(map(graph.is_undone_edit, lost[c] - again[c]))} <= for_losses
    assert for_losses <= {commit for commit in commits if lost[commit]}
    assert set(filter(graph.reorders_for_good, commits)) <= for_order <= set(filter(graph.reorders, commits))


@pytest.mark.parametrize("seed", range(30))
def test_with_reverts_no_honest_row_is_lost_unreported_and_no_innocent_commit_is_blamed(repo, seed):
    graph = Graph(seed, with_reverts=True)
    errors = set().union(*blamed(repo, graph))
    assert all(graph.dropped(commit) or graph.reorders(commit) for commit in errors)
    honest = {row for rows in graph.rows for row in rows if json.loads(row)["ok"] is False}
    for row in honest - set(graph.rows[-1]):
        assert any(row in graph.dropped(commit) for commit in errors), row


LINES = st.lists(
    st.sampled_from([b'{"a":1}', b'{"a":2}', b'{"a":3}', b"{}", b"torn", b"", b'{"a":1}{}']), max_size=8
)
ENDS = st.sampled_from([b"\n", b"\r\n"])


@given(LINES, LINES, ENDS, ENDS, st.booleans(), st.booleans())
def test_two_versions(old, new, old_end, new_end, old_ended, new_ended):
    difference = compare(old_end.join(old) + old_end * old_ended, new_end.join(new) + new_end * new_ended)
    before, after = (
        [line for line in lines if line in (b'{"a":1}', b'{"a":2}', b'{"a":3}', b"{}")]
        for lines in (old, new)
    )
    assert set(difference.lost) == set(before) - set(after)
    assert all(old[number - 1] == text for text, number in difference.lost.items())
    rest = iter(after)
    if all(row in rest for row in before):
        assert [*difference.lost, *difference.moved, *difference.removed_copies] == []
    elif not (Counter(before) - Counter(after)):
        assert difference.moved
    if old_end == new_end:
        assert difference.reencoded is None
