"""Repositories to report on, and a reader of the page."""

import json
import shutil
from html.parser import HTMLParser

from scripts.generate import ROOT
from tests.outcomes import samples as outcomes

CALIBRATION = ".gatebook/calibration.jsonl"
MARKUP = "\"'></title></svg><img src=x onerror=document.title=1><script>document.title=1</script>"
MARKUP_NAME = "\"'><img src=x onerror=document.title=1>"


def record(predicted, actual, **changes):
    """Return a calibration record whose claimed scores are perfect, whatever the amounts."""
    row = {
        "taskId": f"task-{predicted}-{actual}",
        "taskType": "fix",
        "agentType": "coder",
        "completedAt": "2026-03-01T10:00:00Z",
        "predictions": {"estimatedFiles": predicted},
        "actuals": {"actualFiles": actual, "reworkLoops": 0},
        "scores": {"estimationAccuracy": 1, "decisionQuality": 1, "overall": 1},
    }
    return json.dumps(row | changes) + "\n"


def example(repo):
    shutil.copytree(ROOT / "examples", repo.path, dirs_exist_ok=True)
    repo.commit()
    return repo


def with_markup(repo):
    """Put markup, a direction override and a long word in each place where users' text reaches the page."""
    text, ledger = f"{MARKUP}\u202e{'w' * 300}", f"logs/{MARKUP_NAME}.jsonl"
    example(repo).commit(
        {
            ".gatebook.yml": "ledgers: [logs/*.jsonl]\n",
            ledger: json.dumps({f"`{MARKUP}`": 1}) + "\n",
            f"skills/{MARKUP_NAME}/SKILL.md": f"---\nname: {json.dumps(text)}\ndescription: Tidy.\n---\n",
            outcomes.LEDGER: repo.read(outcomes.LEDGER) + outcomes.failure(text, agent=text),
            CALIBRATION: repo.read(CALIBRATION) + record(1, 2, agentType=text, taskType=text),
        }
    )
    for folder in "docs/specs/refund-approval", ".gepa/agents/support":
        shutil.copytree(repo.path / folder, (repo.path / folder).with_name(MARKUP_NAME))
    repo.commit({ledger: json.dumps({f"`{MARKUP}`": 2}) + "\n"})
    return repo


class Page(HTMLParser):
    """The text of the header and of each section, by id, and every tag."""

    def __init__(self, folder, *args):
        super().__init__()
        self.file = folder.path.with_name(f"{folder.path.name}.html")
        self.run = folder.gatebook("report", "-o", self.file, *args)
        self.source = self.file.read_text(encoding="utf-8")
        self.tags, self._texts = [], {"head": []}
        self.feed(self.source)

    def __getitem__(self, part):
        return " ".join(" ".join(self._texts[part]).split())

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))
        if tag in ("header", "section"):
            self._texts[dict(attrs).get("id", tag)] = []

    def handle_data(self, data):
        next(reversed(self._texts.values())).append(data)

    def of_class(self, name):
        return [attrs for _, attrs in self.tags if name in attrs.get("class", "").split()]
