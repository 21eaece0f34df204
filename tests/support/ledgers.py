"""Small ledgers, and a repository that has one."""

import json

LOG = "logs/runs.jsonl"


def row(number, outcome="failed", **more):
    return json.dumps({"id": number, "outcome": outcome, **more}) + "\n"


def rows(*numbers):
    return "".join(map(row, numbers))


def policy(**settings):
    return {".gatebook.yml": json.dumps({"ledgers": [{"path": "logs/*.jsonl", **settings}]})}


START = rows(1, 2, 3)
POLISHED = row(1) + row(2, "success") + row(3)


def diverge(repo, topic, main, start=START, **settings):
    """Commit to `topic` and to `main`, which share a ledger, and end on `topic`."""
    repo.fork(policy(**settings) | {".gitattributes": "*.jsonl merge=gatebook\n", LOG: start})
    repo.commit(topic)
    repo.switch("main")
    repo.commit(main)
    repo.switch("topic")


def found(verdict):
    """Return each new finding as (rule, line), without the gate's name."""
    return [(f["rule"].removeprefix("ledger/"), f["line"]) for f in verdict.findings if f["state"] == "new"]


def names(verdict):
    return [rule for rule, _ in found(verdict)]
