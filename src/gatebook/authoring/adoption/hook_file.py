"""gatebook's entry in pre-commit's configuration."""

import re
import shlex
import shutil
import sys
from typing import Any

from gatebook.authoring.adoption import insertions
from gatebook.authoring.adoption.insertions import Style
from gatebook.authoring.adoption.plan import Plan
from gatebook.authoring.adoption.source import Source
from gatebook.authoring.adoption.workflow_file import PLACEHOLDER
from gatebook.readers import yaml
from gatebook.readers.errors import Unreadable

# prek reads the second name too, and a new file under the first would hide it.
_FILES = (".pre-commit-config.yaml", ".pre-commit-config.yml")
_STAGES = ["pre-commit", "pre-merge-commit", "pre-push"]
_COMMAND = re.compile(r"\bgatebook\s+(hook|check)\b")


def plan_hook(plan: Plan, source: Source | None) -> None:
    path = next((name for name in _FILES if (plan.root / name).exists()), _FILES[0])
    old, entry = plan.read(path), _entry(source)
    snippet = "\n".join(insertions.block({"repos": [entry]}, Style()))
    if (plan.root / "prek.toml").is_file():
        if "gatebook" not in (plan.read("prek.toml") or ""):
            plan.leave("prek.toml is left as it is. Add this hook to it, as TOML:", snippet)
        return
    try:
        if old and (found := _own_entry(yaml.load(old).value)):
            if PLACEHOLDER in str(found.get("repo")):
                plan.leave(f"In {path}, replace `{PLACEHOLDER}` with the place where gatebook is hosted.")
            return
        new = old and insertions.with_items(old, "repos", [entry])
    except Unreadable as error:
        plan.leave(f"{path}:{error.line or 1}: {error.message}. Mend that, and add this to it:", snippet)
        return
    if old == "":
        # Not in a file that has other hooks, which would then run at these stages too.
        new = f"default_install_hook_types: {insertions.flow(_STAGES)}\n{snippet}\n"
    if old is None or new is None:
        plan.by_hand(path, snippet)
        return
    plan.edit(path, old, new, "the hook")
    if caveat := _caveat(source):
        plan.leave(f"The hook in {path} {caveat}")


def _entry(source: Source | None) -> dict[str, Any]:
    if source:
        return {"repo": source.url, "rev": source.rev, "hooks": [{"id": "gatebook"}]}
    command = "gatebook" if shutil.which("gatebook") else shlex.join([sys.executable, "-P", "-m", "gatebook"])
    hook = {"id": "gatebook", "name": "gatebook", "entry": f"{command} hook", "language": "system"}
    runs = {"pass_filenames": False, "always_run": True, "stages": [*_STAGES, "manual"]}
    return {"repo": "local", "hooks": [hook | runs]}


def _caveat(source: Source | None) -> str | None:
    if source:
        return (
            "names a folder of this machine. Give it a URL that others can reach."
            if source.is_local
            else None
        )
    if shutil.which("gatebook"):
        return "runs the installed `gatebook`, so everyone who commits needs that on their PATH."
    return "names this machine's Python. Once `gatebook` is on PATH, make its entry `gatebook hook`."


def _own_entry(config: object) -> dict[str, Any] | None:
    for repo in _mappings(config, "repos"):
        for hook in _mappings(repo, "hooks"):
            if hook.get("id") == "gatebook" or _COMMAND.search(f"{hook.get('entry')} {_arguments(hook)}"):
                return repo
    return None


def _arguments(hook: dict[str, Any]) -> str:
    return " ".join(map(str, hook["args"])) if isinstance(hook.get("args"), list) else ""


def _mappings(holder: object, key: str) -> list[dict[str, Any]]:
    items = holder.get(key) if isinstance(holder, dict) else None
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
