import json

LEDGER = ".gatebook/effectiveness.jsonl"
SUPERVIBE = ".supervibe/memory/effectiveness.jsonl"
ABSENT = object()
SUCCESS = {
    "ts": "2026-03-01T10:00:00Z",
    "agent": "reviewer",
    "task": "Review the parser",
    "outcome": "success",
    "iterations": 1,
    "blockers": ["none"],
    "confidence": 9,
    "userCorrections": 0,
    "verification": ["pytest"],
}


def fields(**changes):
    return {name: value for name, value in (SUCCESS | changes).items() if value is not ABSENT}


def row(**changes):
    return json.dumps(fields(**changes)) + "\n"


def failure(*blockers, **changes):
    return row(**{"outcome": "failed", "confidence": 3, "blockers": blockers, "notes": "Stuck."} | changes)
