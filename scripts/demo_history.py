"""Three made-up weeks of a support team's agents, so that the demo's report has something to draw."""

import json
import random
from collections.abc import Iterator
from datetime import date, timedelta

from gatebook.predictions import scores
from gatebook.predictions.rows import Actuals, Predictions

LEDGER = "logs/refunds.jsonl"
OUTCOMES = ".gatebook/effectiveness.jsonl"
PREDICTIONS, CALIBRATION = ".gatebook/predictions.jsonl", ".gatebook/calibration.jsonl"
DAYS = [str(day) for n in range(1, 21) if (day := date(2026, 3, 4) + timedelta(n)).weekday() < 5]
# Each agent's work, its odds of each outcome, and how much more than predicted its tasks tend to take.
AGENTS = {
    "support": ("refund", (7, 2, 1), 1.3),
    "triage": ("sorting", (12, 1, 0), 1.0),
    "billing": ("dispute", (4, 3, 3), 1.7),
}
SETBACKS = {
    "partial": {
        "confidence": 8,
        "blockers": ["user-correction"],
        "userCorrections": 1,
        "notes": "Corrected.",
    },
    "failed": {"confidence": 4, "blockers": ["missing-context"], "notes": "The order was not found."},
}
Rows = dict[str, list[dict[str, object]]]


def commits() -> Iterator[tuple[str, str, dict[str, str]]]:
    """Yield each commit's day and subject, and the text that it appends to each file."""
    chance, ticket = random.Random(11), 4000
    for day in DAYS:
        rows: Rows = {LEDGER: [], OUTCOMES: [], PREDICTIONS: [], CALIBRATION: []}
        for agent in chance.choices(list(AGENTS), k=chance.randint(1, 8)):
            ticket += 1
            _work(rows, chance, f"{day}T09:{ticket % 60:02}:00Z", agent, ticket)
        texts = {path: "".join(json.dumps(row) + "\n" for row in own) for path, own in rows.items()}
        yield day, "Predict the day's tickets", {PREDICTIONS: texts.pop(PREDICTIONS)}
        yield day, "Record the day's work", texts


def _work(rows: Rows, chance: random.Random, time: str, agent: str, ticket: int) -> None:
    work, odds, overrun = AGENTS[agent]
    (outcome,) = chance.choices(("success", "partial", "failed"), odds)
    expected = {"Steps": chance.randint(2, 9), "Minutes": chance.randint(3, 20)}
    estimates = {f"estimated{name}": amount for name, amount in expected.items()}
    actuals = {
        f"actual{name}": round(amount * overrun * chance.uniform(0.65, 1.35))
        for name, amount in expected.items()
    } | {"reworkLoops": int(outcome == "partial"), "failed": outcome == "failed"}
    measured = Actuals.model_validate(actuals)
    earned = scores.compute(Predictions.model_validate(estimates), measured)
    task = {"taskId": f"{work}-{ticket}", "taskType": work, "agentType": agent, "predictions": estimates}
    marks = {"scores": earned.model_dump(by_alias=True), "flags": scores.flags(earned, measured)}
    rows[PREDICTIONS].append(task)
    rows[CALIBRATION].append({**task, "completedAt": time, "actuals": actuals, **marks})
    rows[OUTCOMES].append(
        {"ts": time, "agent": agent, "task": f"Ticket {ticket}", "outcome": outcome, "iterations": 1}
        | {"blockers": [], "confidence": 9, "userCorrections": 0, "verification": ["make check"]}
        | SETBACKS.get(outcome, {})
    )
    if agent != "triage":
        result = "failed" if outcome == "failed" else "refunded"
        cents = chance.randrange(500, 9000, 50)
        rows[LEDGER].append(
            {"id": f"rf-{ticket}", "ts": time, "ticket": ticket, "cents": cents, "result": result}
        )
