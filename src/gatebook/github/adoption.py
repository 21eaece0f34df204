"""Recognising the pull request that first adds gatebook's workflow, which needs no approval."""

import re
from collections.abc import Iterable

from gatebook.authoring.adoption import workflow_file
from gatebook.git.tree import Tree
from gatebook.github.runner import Runner
from gatebook.readers.errors import Unreadable

_USES = re.compile(r"""\buses["']?\s*:\s*(?:[>|][+-]?\s*)?["']?([^\s"',}@]+)""")
_COMMAND = re.compile(r"\bgatebook\s+github\b")


def is_first(runner: Runner, head: Tree, bases: Iterable[Tree]) -> bool:
    """In doubt it is not: the cost of that is one review."""
    action = runner.variable("GATEBOOK_ACTION_REPOSITORY") or runner.variable("GITHUB_ACTION_REPOSITORY")
    names = {"gatebook", action.lower()} - {""}
    for base in bases:
        # A workflow that goes may have run gatebook by a name that is not known here.
        known = workflow_file.paths(base)
        if any(head.kind(path) is None or _runs(base, path, names) is not False for path in known):
            return False
    added = [path for path in workflow_file.paths(head) if _runs(head, path, names)]
    # An organisation's required workflow is running already, whatever file the pull request adds.
    running = runner.variable("GITHUB_WORKFLOW_REF")
    return any(not running or running.startswith(f"{runner.repository}/{path}@") for path in added)


def _runs(tree: Tree, path: str, names: set[str]) -> bool | None:
    """None where the file cannot be read."""
    try:
        text = workflow_file.without_comments(tree.text(path).lower())
    except Unreadable:
        return None
    places = [path.lower(), *_USES.findall(text)]
    return bool(_COMMAND.search(text)) or any(name in place for name in names for place in places)
