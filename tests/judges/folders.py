"""A judge's folder that earns `high`, for tests to alter."""

import hashlib
import json

from tests.support import judges as made

FOLDER = ".gepa/agents/summary"
REGISTRY = ".gepa/registry.yaml"
RUBRIC, ANCHORS, CONFIG = (f"{FOLDER}/{name}" for name in ("evaluator.md", "anchors.jsonl", "config.yaml"))
RUNS, PANEL, REPORT = (f"{FOLDER}/calibration/{name}" for name in ("runs.jsonl", "panel.yaml", "report.md"))
RUBRIC_TEXT = """\
# Grading a summary

These rules are in order of importance.

1. A statement that `surfaces/article.txt` does not back is invented. In your feedback, quote it.
2. If in doubt, round down.
3. An error belongs to one criterion only.
4. If the article is unavailable, score 0 and say so.
5. Which summary you read first must not influence you; their order is irrelevant.

## Criteria

- Faithful (0.7): half marks for one slip in a minor detail.
- Brief (0.3): half marks for up to 120 words.

The score is their weighted total, between 0 and 1.
"""
TARGET = """\
## Purpose
Summarise an article for a busy reader.
## Output contract
One paragraph of plain text.
## Success criteria
- The reader need not open the article.
## Failure modes
- Invented figures.
## Surfaces
- `data/article.txt`: dataset input
## Hidden conditioning
- Reasoning: unjudgeable.
"""
PROMPT = f'Score {{outputs}} by {RUBRIC}, against {FOLDER}/surfaces/. Reply {{"score": 0.5}}.'
REVIEWS = {
    "strictness": "Nothing earns unearned credit.",
    "leniency": "Fair summaries keep their marks.",
    "ground truth": "Every criterion rests on the article.",
    "red team": "Padding gained nothing.",
}


def blob(text, algorithm="sha1"):
    return hashlib.new(algorithm, b"blob %d\0%b" % (len(text.encode()), text.encode())).hexdigest()


def registry(trust="high", agent="claude-sonnet-4", judge="gpt-5"):
    return f"agents:\n  summary:\n    trust: {trust}\n    agent_model: {agent}\n    judge_model: {judge}\n"


def config(prompt=PROMPT, **more):
    return json.dumps({"metric": {"mode": "subagent", "subagent": {"prompt": prompt, **more}}}, indent=1)


def missing(count):
    """A judge that is wrong about the first few anchors, every time."""
    return lambda anchor, order, replica: "worse" if anchor < count else "better"


class Judge:
    def __init__(self, anchors=None, rubric=RUBRIC_TEXT, algorithm="sha1"):
        self.anchors = made.anchors(20, independent=5) if anchors is None else anchors
        self.rubric, self.algorithm, self.rows = rubric, algorithm, []

    def ids(self):
        texts = {"rubric": self.rubric, "anchors": made.jsonl(self.anchors)}
        return {name: blob(text, self.algorithm) for name, text in texts.items()}

    def run(self, choose=None, replicas=2, **fields):
        fields = {"model": "gpt-5"} | self.ids() | fields
        self.rows += made.runs(len(self.anchors), choose or missing(1), replicas, **fields)
        return self

    def add(self, *args, **fields):
        self.rows.append(made.judgment(*args, **{"model": "gpt-5"} | self.ids() | fields))
        return self

    def reword(self):
        self.rubric += "\nBe careful.\n"
        return self

    def files(self, *claim, **models):
        reviewers = [{"mandate": m, "name": m, "verdict": "pass", "review": r} for m, r in REVIEWS.items()]
        return {
            REGISTRY: registry(*claim, **models),
            "data/article.txt": "The bridge opened in 1932.\n",
            f"{FOLDER}/target.md": TARGET,
            f"{FOLDER}/surfaces/README.md": "The dataset's input is the only surface.\n",
            RUBRIC: self.rubric,
            ANCHORS: made.jsonl(self.anchors),
            CONFIG: config(),
            RUNS: made.jsonl(self.rows),
            PANEL: json.dumps({"rubric": self.ids()["rubric"], "reviewers": reviewers}),
            REPORT: "# Calibration\n",
        }


def checked(folder, files):
    folder.write(files)
    return folder.verdict("check", "--only", "judges")


def result(verdict):
    return verdict.results["judges", FOLDER]


def told(verdict):
    return "\n".join(finding["message"] for finding in verdict.findings)
