"""The workflow that runs gatebook on each pull request."""

import re
from importlib import resources

from gatebook.files.yaml_editor import flow
from gatebook.formats.errors import Unreadable
from gatebook.git.repository import Repository
from gatebook.git.tree import Tree
from gatebook.init.plan import Plan
from gatebook.init.source import Source

FILE = ".github/workflows/gatebook.yml"
PLACEHOLDER = "your-org/gatebook"
_FOLDERS = (".github/workflows", ".github/actions", ".gitea/workflows", ".forgejo/workflows")
_COMMENT = re.compile(r"(?:^|\s)#.*")
_RUNS = re.compile(r"""\buses["']?\s*:\s*\S*gatebook|\bgatebook["']?\s+(github|check)\b""", re.IGNORECASE)
_ACTION_STEP = re.compile(rf"( +- uses: ){PLACEHOLDER}@.*\n")
_VARIABLE = "${{ vars.GATEBOOK_SOURCE }}"


def workflow(source: Source | None, branch: str) -> str:
    text = _template("workflow.yml").replace("branches: [main]", f"branches: {flow([branch])}")
    if source and source.action:
        return _ACTION_STEP.sub(lambda step: f"{step[1]}{source.action}\n", text)
    # `uses` reaches only GitHub, so pip installs it from anywhere else.
    steps = _template("install-steps.yml")
    if source and not source.is_local:
        steps = re.sub(r' +: "\$\{.*\n', "", steps).replace(_VARIABLE, f"git+{source.url}@{source.rev}")
    return _ACTION_STEP.sub(lambda _: steps, text)


def paths(tree: Tree) -> list[str]:
    """Return the path of every workflow and local action."""
    files = (path for folder in _FOLDERS for path in tree.files(folder))
    return [path for path in files if path.lower().endswith((".yml", ".yaml"))]


def without_comments(text: str) -> str:
    return _COMMENT.sub("", text)


def existing(tree: Tree) -> dict[str, str]:
    """Return the workflows that run gatebook, under any name, each without its comments."""
    found = {}
    for path in paths(tree):
        try:
            text = without_comments(tree.text(path))
        except Unreadable:
            continue
        if _RUNS.search(text):
            found[path] = text
    return found


def plan_workflow(plan: Plan, repo: Repository, tree: Tree, source: Source | None) -> None:
    branch = _default_branch(repo)
    old, new, unfinished = plan.read(FILE), workflow(source, branch), workflow(None, branch)
    others = existing(tree)
    if old == unfinished or (old == "" and not others):
        plan.edit(FILE, old, new, "the workflow")
        if new == unfinished:
            plan.add_manual_step(
                f"{FILE} fails until it is told where gatebook is hosted. Set the repository variable "
                "GATEBOOK_SOURCE to git+URL@COMMIT, or run:",
                "gatebook init --source OWNER/REPO --rev TAG",
            )
        elif source and source.url.startswith("ssh:") and not source.action:
            plan.add_manual_step(
                f"{FILE} installs gatebook over ssh, so give its runner a key for that host."
            )
    elif old is None and not others:
        plan.add_manual_edit(FILE, new)
    elif not others and not (source and source.action and source.action.partition("@")[0] in (old or "")):
        plan.add_manual_step(
            f"{FILE} is left as it is, but does not seem to run gatebook. To get one that does, move it."
        )
    for path in (path for path, text in others.items() if PLACEHOLDER in text):
        plan.add_manual_step(f"In {path}, replace `{PLACEHOLDER}` with the place where gatebook is hosted.")


def _template(name: str) -> str:
    return resources.files(__package__).joinpath("templates", name).read_text(encoding="utf-8")


def _default_branch(repo: Repository) -> str:
    def target(name: str) -> str:
        return repo.git.run("symbolic-ref", "--quiet", name, allowed=(0, 1, 128)).strip()

    usual = (
        name
        for name in ("main", "master")
        if repo.find_commit(f"refs/heads/{name}") or repo.find_commit(f"refs/remotes/origin/{name}")
    )
    name = target("refs/remotes/origin/HEAD").removeprefix("refs/remotes/origin/") or next(usual, "")
    name = name or target("HEAD").removeprefix("refs/heads/")
    return name if name and name.isprintable() else "main"
