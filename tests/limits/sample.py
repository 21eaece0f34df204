"""The example repository, with a file of each format that it lacks, and the commands that read each."""

import json
import shlex
import shutil
from fnmatch import fnmatch
from pathlib import Path

from tests.support.repo import Repo

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
JUDGE = ".gepa/agents/support"
SPEC = "docs/specs/refund-approval"

_MORE = {
    ".claude/sdlc.local.md": "---\nspec_dir: docs/specs\n---\n",
    ".gitignore": "*.tmp\n",
    "docs/specs/system-spec.md": "# System\n\n## Behaviors\n\n- Refunds over $500 need a lead's approval.\n",
    "predict.json": json.dumps({"agentType": "support", "taskType": "refund", "estimates": {"steps": 4}}),
    "reflect.json": json.dumps({"actuals": {"steps": 9}, "reworkLoops": 1, "notes": "Slow."}),
}
_REVIEWS = {
    "strictness": "A wrong amount scores nothing.",
    "leniency": "A brief reply loses no points.",
    "ground truth": "Every criterion points at the order.",
    "red team": "Flattery left the score unchanged.",
}
RECORD = "record --agent support --task Refund --confidence 4 --blocker stale-context"
PREDICT = "predict fresh --input predict.json"
REFLECT = "reflect open --input reflect.json"
SCORE = f"evals score {SPEC}"
STATS = f"judge stats --anchors {JUDGE}/anchors.jsonl --runs {JUDGE}/calibration/runs.jsonl"
REGISTER, PARITY = "judge register support", "judge parity support"
VERIFY = "verify evidence/gatebook.yml"
MANIFEST = "skills manifest skills/issue-refund"
_READERS = {
    ".gatebook.yml": [RECORD, "trends", SCORE, REGISTER, "fix"],
    ".claude/*": [SCORE],
    ".gatebook/effectiveness.jsonl": [RECORD],
    ".gatebook/[cp]*.jsonl": [PREDICT, REFLECT, "trends"],
    ".gatebook/waivers.jsonl": ["waive ledger/row-edited logs/refunds.jsonl --reason Typo."],
    ".gepa/*": [PARITY, REGISTER],
    ".gepa/*.jsonl": [STATS],
    ".git*e*s": [RECORD],
    "*.jsonl": ["fix", "audit"],
    "agents/*.md": [RECORD],
    "data/*": [PARITY],
    "docs/*": [SCORE],
    "evidence/*": [VERIFY],
    "predict.json": [PREDICT],
    "reflect.json": [REFLECT],
    "skills/*": ["fix"],
    "skills/issue-refund/*": [MANIFEST],
}
_GATES = {
    ".gatebook/effectiveness.jsonl": ["outcomes"],
    ".gatebook/[cp]*.jsonl": ["predictions"],
    ".gatebook/waivers.jsonl": ["policy"],
    ".gatebook/*": ["ledger"],
    ".gepa/*": ["judges"],
    "logs/*": ["ledger"],
    "schemas/*": ["ledger", "policy"],
    "data/*": ["judges"],
    "docs/*": ["intent"],
    "skills/*": ["skills"],
    "standards-map.yaml": ["skills"],
    "agents/*": ["outcomes"],
    "evidence/*": ["policy"],
    "predict.json": ["policy"],
    "reflect.json": ["policy"],
}
_UNREAD = (".github/*", ".pre-commit-config.yaml", "README.md", "agents/*.py")


def build(path):
    """A repository whose `main` passes every gate, on a branch `topic` with no commits of its own."""
    repo = Repo.init(path, "--template=")
    repo.git("config", "maintenance.auto", "false")
    shutil.copytree(EXAMPLES, path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
    # In the single layout, the commands also read and write the shared files.
    repo.write({".gatebook.yml": repo.read(".gatebook.yml").replace("layout: split", "layout: single")})
    repo.commit(_MORE | {f"{JUDGE}/calibration/panel.yaml": _panel(repo)})
    repo.write({"logs/refunds.jsonl": repo.read("logs/refunds.jsonl").replace("2400", "2500")})
    _run(repo, "waive ledger/row-edited logs/refunds.jsonl --reason Typo.", SCORE)
    _run(repo, "predict open --input predict.json")
    repo.commit()
    _run(repo, "check --base main~1 --evidence evidence")
    repo.fork()
    repo.git("repack", "-adq")
    return repo


def copy(repo, path):
    shutil.rmtree(path, ignore_errors=True)
    return Repo(shutil.copytree(repo.path, path, symlinks=True))


def inputs(repo):
    return [name for name in repo.git("ls-files").split("\n") if not any(fnmatch(name, p) for p in _UNREAD)]


def readers(name):
    """The commands other than `check` that read this file."""
    return [command for pattern, some in _READERS.items() if fnmatch(name, pattern) for command in some]


def only(name):
    """The options of `check` that leave out the gates that have no use for this file."""
    return " ".join(f"--only {g}" for pattern, some in _GATES.items() if fnmatch(name, pattern) for g in some)


def _panel(repo):
    rubric = repo.git("hash-object", f"{JUDGE}/evaluator.md")
    reviewers = (
        f"  - {{mandate: {mandate}, name: Lead of {mandate}, verdict: pass, review: {review}}}\n"
        for mandate, review in _REVIEWS.items()
    )
    return f"rubric: {rubric}\nreviewers:\n" + "".join(reviewers)


def _run(repo, *commands):
    for command in commands:
        run = repo.gatebook(*shlex.split(command))
        assert run.code == 0, run.out + run.err
