"""gatebook's own records in the split layout, written by its commands or by hand."""

import json

SPLIT = "records: {layout: split}\n"
OUTCOMES, PREDICTIONS, CALIBRATION, REFLECTIONS, WAIVERS = (
    f".gatebook/{name}" for name in ("effectiveness", "predictions", "calibration", "reflections", "waivers")
)
AGENT, LEARNINGS, EVENTS = "agents/dev.md", ".claude/context/memory/learnings.md", "logs/events.jsonl"
PROJECT = {
    ".gatebook.yml": f"{SPLIT}predictions: {{proof: required, events: {EVENTS}}}\n",
    AGENT: "---\nname: dev\n---\nBody\n",
    LEARNINGS: "# Learnings\n",
}


def ok(repo, *args):
    run = repo.gatebook(*args)
    assert run.code == 0, run.out + run.err
    return run


def printed(repo, *args):
    return json.loads(ok(repo, *args, "--format", "json").out)


def record(repo, task="Review", *options):
    failure = "--confidence", "3", "--blocker", "missing-skill"
    return printed(repo, "record", "--agent", "dev", "--task", task, *failure, *options)


def predict(repo, task):
    return printed(repo, "predict", task, "--agent", "dev", "--type", "fix", "--estimate", "files=2")


def reflect(repo, task):
    return printed(repo, "reflect", task, "--actual", "files=20", "--rework-loops", "3")


def work(repo, task):
    """Commit a prediction, and then the task's outcome, record and reflection."""
    predict(repo, task)
    repo.commit()
    record(repo, task)
    reflect(repo, task)
    repo.commit()


def outcome(task="Review", day="2020-01-01", **fields):
    claim = {"ts": f"{day}T10:00:00Z", "agent": "dev", "task": task, "outcome": "failed", "confidence": 3}
    facts = {"iterations": 1, "blockers": [], "userCorrections": 0, "verification": [], "notes": "Stuck."}
    return json.dumps(claim | facts | fields) + "\n"


def files(repo, folder):
    return sorted(f"{folder}/{file.name}" for file in (repo.path / folder).glob("*.json"))


def rolled_up(repo, folder):
    return [json.loads(line) for line in repo.read(f"{folder}.jsonl").splitlines()]


def assert_clean(verdict):
    """Assert that a change passes with no approval, and that its merge into base was judged too."""
    found = verdict.errors, verdict.data["approval"], verdict.data.get("remarks")
    assert found == ([], None, None), found
