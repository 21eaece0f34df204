"""`merge=union` for ledgers, with which git keeps the rows of both sides of a merge."""

import json
from collections.abc import Sequence

from gatebook.files.yaml_editor import line_end
from gatebook.git.repository import Repository
from gatebook.init.plan import Plan
from gatebook.init.survey import pattern_for

_FILE = ".gitattributes"


def without_driver(repo: Repository, ledgers: Sequence[str]) -> list[str]:
    """Those for which nobody has chosen a way to merge."""
    asked = "".join(f"{path}\0" for path in ledgers if pattern_for(path))
    records = repo.git.records("check-attr", "-z", "--stdin", "merge", stdin=asked)
    return [path for path, value in zip(records[::3], records[2::3], strict=True) if value == "unspecified"]


def plan_union(plan: Plan, ledgers: Sequence[str]) -> None:
    if not ledgers:
        return
    lines = [f"{_quoted(pattern_for(path) or path)} merge=union" for path in ledgers]
    old = plan.read(_FILE)
    if old is None:
        plan.by_hand(_FILE, "\n".join(lines))
        return
    end = line_end(old)
    opening = end if old and not old.endswith("\n") else ""
    missing = "".join(line + end for line in lines if line not in old.splitlines())
    plan.edit(_FILE, old, old + opening + missing if missing else old, "merge=union for the ledgers")


def _quoted(pattern: str) -> str:
    return json.dumps(pattern, ensure_ascii=False) if " " in pattern else pattern
