"""Random pull requests. What passes keeps base's lines, adds valid rows, and audits clean once landed."""

import json
import os
import random
from itertools import count

import pytest

from tests.support.ledgers import LOG, policy

SEEDS = range(int(os.environ.get("SEEDS", 16)))
SCHEMA = {"s.json": '{"properties": {"cost": {"maximum": 100}}}', ".gitattributes": "*.jsonl merge=union\n"}
ARCHIVE = "old/1.jsonl"


class Author:
    """Makes honest and dishonest commits on a branch, while main moves on."""

    def __init__(self, repo, seed):
        self.repo, self.random, self.ids = repo, random.Random(seed), count()
        self.has_ids = seed % 4 > 0
        settings = {"unique": "id"} if seed % 4 == 1 else {}
        first = "".join(self.row() for _ in range(4))
        repo.fork(policy(schema="s.json", archive="old/", **settings) | SCHEMA | {LOG: first})

    def row(self, cost=1):
        name = {"id": next(self.ids)} if self.has_ids else {"job": self.random.choice("abc")}
        return json.dumps(name | {"ok": False, "cost": cost}) + "\n"

    def lines(self):
        return self.repo.read(LOG).splitlines(keepends=True)

    def commit(self, lines):
        self.repo.commit({LOG: "".join(lines)})

    def append(self):
        self.commit([*self.lines(), self.row()])

    def append_rejected(self):
        self.commit([*self.lines(), self.random.choice([self.row(999), self.row(float("nan")), '{"id": \n'])])

    def mend(self):
        mended = (line.replace("999", "1").replace("NaN", "1") for line in self.lines())
        self.commit(line for line in mended if line.endswith("}\n"))

    def tamper(self):
        lines = self.lines() or [self.row()]
        line = lines.pop(at := self.random.randrange(len(lines)))
        how = self.random.choice(["edit", "move", "remove"])
        if how != "remove":
            edited = line.replace("false", "true") if how == "edit" else line
            lines.insert(at if how == "edit" else self.random.randrange(len(lines) + 1), edited)
        self.commit(lines)

    def revert(self):
        if self.repo.git("rev-list", "main..") and self.repo.try_git("revert", "--no-edit", "HEAD").code:
            self.repo.git("reset", "--hard")

    def fix(self):
        self.repo.gatebook("fix")
        self.repo.commit()

    def waive(self):
        for rule in set(self.repo.review().rules("error")):
            self.repo.gatebook("waive", rule, LOG, "--reason", "It is meant.")
        self.repo.commit()

    def merge_main(self):
        self.repo.switch("main")
        if self.random.random() < 0.25 and not (self.repo.path / ARCHIVE).exists():
            self.repo.commit({ARCHIVE: self.repo.read(LOG), LOG: ""})
        self.append()
        self.repo.switch("topic")
        self.repo.git("merge", "--no-commit", "--no-ff", "main")
        self.random.choice([self.repo.commit] * 3 + [self.tamper])()

    def work(self):
        steps = [self.append, self.append_rejected, self.tamper, self.merge_main] * 2 + [
            self.revert,
            self.mend,
        ]
        for _ in range(self.random.randrange(2, 7)):
            self.random.choice(steps)()
        for step in self.random.choice([[], [self.waive], *[[self.fix, self.mend]] * 3]):
            step()


def ledger(repo, commit):
    texts = (repo.try_git("show", f"{commit}:{path}").out for path in (ARCHIVE, LOG))
    return [line for text in texts for line in text.splitlines()]


def landings(repo):
    """Yield main after each way to merge. As on GitHub, a rebase is possible if it gives the same tree."""
    base, tree = repo.git("rev-parse", "main", "topic^{tree}").split()
    for how in "--no-ff", "--squash", "rebase":
        repo.git("switch", "--force", "--force-create", "main", "topic" if how == "rebase" else base)
        if how != "rebase":
            repo.git("merge", how, "--no-commit", "topic")
            repo.commit()
        elif repo.try_git("rebase", "--force-rebase", base).code:
            return
        if repo.git("rev-parse", "HEAD^{tree}") == tree:
            yield how


@pytest.mark.parametrize("seed", SEEDS)
def test_what_passes_is_sound_and_stays_green(repo, seed):
    Author(repo, seed).work()
    verdict, base, head = repo.review(), ledger(repo, "main"), ledger(repo, "topic")
    rest = iter(head)
    is_sound = all(line in rest for line in base)
    is_sound &= all(line.endswith('"cost": 1}') for line in head)
    if seed % 4 == 1 and is_sound:
        is_sound = len({json.loads(line)["id"] for line in head}) == len(head)
    assert is_sound or verdict.blocked or verdict.data["approval"] == "awaiting"
    for how in () if verdict.blocked else landings(repo):
        assert repo.verdict("audit").errors == [], how
