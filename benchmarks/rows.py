"""Times `record` and `trends` on 100,000 rows, beside their time on an empty ledger."""

import json
import random
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.timing import GATEBOOK, Comparison, compare, seconds

ROWS = 100_000
RUNS = 7
AGENTS = [f"agent-{number}" for number in range(20)]
TYPES = ["implementation", "planning", "estimation", "architecture", "security"]
OUTCOMES, CALIBRATION = ".gatebook/effectiveness.jsonl", ".gatebook/calibration.jsonl"


def record(repo: Path, agent: str) -> float:
    options = "--task", "Review the parser", "--confidence", "9", "--verification", "pytest"
    return seconds(repo, *GATEBOOK, "record", "--agent", agent, *options, prints="Recorded success")


def trends(repo: Path, *options: str) -> float:
    prints = r"the last \d+ records" if (repo / CALIBRATION).exists() else ""
    return seconds(repo, *GATEBOOK, "trends", *options, prints=prints)


def fill(repo: Path) -> None:
    """Fill the ledgers with copies of the rows that the commands write, for many agents and kinds of task."""
    record(repo, AGENTS[0])
    estimates = "--estimate", "tokens=5000", "--estimate", "files=3"
    seconds(repo, *GATEBOOK, "predict", "task", "--agent", AGENTS[0], "--type", TYPES[0], *estimates)
    actuals = "--actual", "tokens=7200", "--actual", "files=5"
    seconds(repo, *GATEBOOK, "reflect", "task", *actuals, "--rework-loops", "1")
    rng = random.Random(0)
    for path, agent, task in (OUTCOMES, "agent", "task"), (CALIBRATION, "agentType", "taskId"):
        row = json.loads((repo / path).read_bytes())
        with (repo / path).open("w") as file:
            for number in range(ROWS):
                kind = {"taskType": rng.choice(TYPES)} if path == CALIBRATION else {}
                print(json.dumps(row | kind | {agent: rng.choice(AGENTS), task: f"t{number}"}), file=file)


def comparisons(folder: Path) -> Iterator[Comparison]:
    full, empty = folder / "full", folder / "empty"
    for repo in full, empty:
        subprocess.run(["git", "init", "--quiet", repo], check=True)
    fill(full)
    new_agents = (f"newcomer-{number}" for number in range(2 * RUNS))
    works = {
        "`record`": (partial(record, agent=AGENTS[0]), 1.5),
        "`record`, an agent with no earlier row": (lambda repo: record(repo, next(new_agents)), 1.5),
        "`trends`, one agent and type": (
            lambda repo: trends(repo, "--agent", AGENTS[0], "--type", TYPES[0]),
            5,
        ),
        "`trends`, all 100 groups": (trends, 5),
    }

    def on_empty(work):
        (empty / OUTCOMES).unlink(missing_ok=True)
        return work(empty)

    for name, (work, bar) in works.items():
        yield compare(name, partial(work, full), partial(on_empty, work), bar, RUNS)
