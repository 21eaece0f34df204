"""A judge's folder to calibrate, and rule-based judges that read the prompt as the docs describe it."""

import json
import re

from gatebook.engine.project import Project
from gatebook.gates import GATES
from gatebook.judges.calibrate import CalibrationRequest, calibrate_judge
from gatebook.judges.layout import Layout
from gatebook.judges.workspace import Workspace
from gatebook.model import no_progress
from tests.support import judges

LAYOUT = Layout("summary")
RUBRIC = "# Rubric\n\nA right answer earns 1, and a wrong one 0.\n"


def lay_out(folder, anchors):
    assert folder.gatebook("judge", "init", LAYOUT.name).code == 0
    folder.write({LAYOUT.rubric: RUBRIC, LAYOUT.anchors: judges.jsonl(anchors)})
    return folder


def recorded(folder):
    path = folder.path / LAYOUT.runs
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def questions(folder):
    return [(row["anchor"], row["test"], row["order"], row["replica"]) for row in recorded(folder)]


def blocks(prompt):
    return {
        label: text
        for _, label, text in re.findall(r"(?ms)^<<<DATA (\w+) (.*?)>>>\n(.*?)\n<<<END \1>>>$", prompt)
    }


def scoring(score):
    def reply(prompt):
        a, b = (score(blocks(prompt)[f"output {place}"]) for place in "AB")
        choice = "tie" if a == b else "A" if a > b else "B"
        return {"feedback": "By the rule.", "score_a": a, "score_b": b, "choice": choice}

    return reply


right = scoring(lambda text: 0.9 if "Right" in text else 0.2)
wrong = scoring(lambda text: 0.2 if "Right" in text else 0.9)


def calibrate(folder, model, replicas=2, jobs=2, notify=lambda line: None, **more):
    with Project.find(GATES, folder.path) as project:
        workspace = Workspace.open(project, LAYOUT.name)
        request = CalibrationRequest(replicas, jobs, **more)
        return calibrate_judge(workspace, model, request, no_progress, notify)
