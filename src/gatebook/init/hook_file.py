"""The hook: an entry for pre-commit or prek where the repository uses one of them, else plain git hooks."""

import os
import shlex
import shutil
import sys
from pathlib import Path
from typing import Any

from gatebook.files import yaml_editor
from gatebook.formats import yaml
from gatebook.formats.errors import Unreadable
from gatebook.git import hook_scripts
from gatebook.git.repository import Repository
from gatebook.init import git_hooks
from gatebook.init.plan import Plan
from gatebook.init.source import Source
from gatebook.init.workflow_file import PLACEHOLDER

# prek reads the second name too, and a new file under the first would hide it.
_FILES = (".pre-commit-config.yaml", ".pre-commit-config.yml")
_PREK_FILE = "prek.toml"
_STAGES = list(git_hooks.STAGES)
# Without it, `pre-commit run --all-files` would fail on old debt.
_ARGUMENTS = {"args": ["--against-default-branch"]}
_LEFTHOOK_FILES = ("lefthook.*", ".lefthook.*", ".config/lefthook.*")
# lefthook skips a pre-push command, but not a script, where the current branch has no changed file.
_LEFTHOOK = """\
pre-commit:
  commands:
    gatebook: {run: gatebook hook pre-commit}
pre-merge-commit:
  commands:
    gatebook: {run: gatebook hook pre-merge-commit}
pre-push:
  scripts:
    gatebook.sh: {runner: sh, use_stdin: true}
"""


def uses_pre_commit(root: Path) -> bool:
    return any(os.path.lexists(root / name) for name in (*_FILES, _PREK_FILE))


def plan_hook(plan: Plan, repo: Repository, source: Source | None) -> None:
    # Those two stash unstaged changes while hooks run, which can cost a live ledger its newest rows.
    if uses_pre_commit(plan.root):
        _plan_entry(plan, source)
    else:
        _plan_git_hooks(plan, repo)


def _plan_git_hooks(plan: Plan, repo: Repository) -> None:
    lefthook = [path for pattern in _LEFTHOOK_FILES for path in sorted(plan.root.glob(pattern))]
    if any(hook_scripts.runs_gatebook(hook_scripts.read(path)) for path in lefthook):
        return
    if lefthook:
        name = lefthook[0].relative_to(plan.root).as_posix()
        plan.add_manual_step(
            f"lefthook will replace git's hooks when it next installs. Add this to {name}:", _LEFTHOOK
        )
        plan.add_manual_step("Put this in .lefthook/pre-push/gatebook.sh:", _command("pre-push"))
    plan.installation = git_hooks.prepare(repo)
    for path, reason in plan.installation.left.items():
        advice = f"{path} is left as it is, since {reason}. Have git's {path.name} hook run:"
        plan.add_manual_step(advice, _command(path.name))


def _command(stage: str) -> str:
    return f"gatebook hook {stage}" + (' --remote "$1"' if stage == "pre-push" else "")


def _plan_entry(plan: Plan, source: Source | None) -> None:
    path = next((name for name in _FILES if (plan.root / name).exists()), _FILES[0])
    old, entry = plan.read(path), _entry(source)
    snippet = "\n".join(yaml_editor.block({"repos": [entry]}))
    if (plan.root / _PREK_FILE).is_file():
        if "gatebook" not in (plan.read(_PREK_FILE) or ""):
            plan.add_manual_step("prek.toml is left as it is. Add this hook to it, as TOML:", snippet)
        return
    try:
        if old and (found := _own_entry(yaml.load(old).value)):
            if PLACEHOLDER in str(found.get("repo")):
                plan.add_manual_step(
                    f"In {path}, replace `{PLACEHOLDER}` with the place where gatebook is hosted."
                )
            return
        new = old and yaml_editor.with_items(old, "repos", [entry])
    except Unreadable as error:
        plan.add_manual_step(
            f"{path}:{error.line or 1}: {error.message}. Mend that, and add this to it:", snippet
        )
        return
    if old == "":
        # Not in a file that has other hooks, which would then run at these stages too.
        new = f"default_install_hook_types: {yaml_editor.flow(_STAGES)}\n{snippet}\n"
    if old is None or new is None:
        plan.add_manual_edit(path, snippet)
        return
    plan.edit(path, old, new, "the hook")
    if caveat := _caveat(source):
        plan.add_manual_step(f"The hook in {path} {caveat}")


def _entry(source: Source | None) -> dict[str, Any]:
    if source:
        return {"repo": source.url, "rev": source.rev, "hooks": [{"id": "gatebook"} | _ARGUMENTS]}
    command = "gatebook" if shutil.which("gatebook") else shlex.join([sys.executable, "-P", "-m", "gatebook"])
    hook = {"id": "gatebook", "name": "gatebook", "entry": f"{command} hook", "language": "system"}
    runs = {"pass_filenames": False, "always_run": True, "stages": [*_STAGES, "manual"]}
    return {"repo": "local", "hooks": [hook | runs | _ARGUMENTS]}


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
            command = f"{hook.get('entry')} {_arguments(hook)}"
            if hook.get("id") == "gatebook" or hook_scripts.runs_gatebook(command):
                return repo
    return None


def _arguments(hook: dict[str, Any]) -> str:
    return " ".join(map(str, hook["args"])) if isinstance(hook.get("args"), list) else ""


def _mappings(holder: object, key: str) -> list[dict[str, Any]]:
    items = holder.get(key) if isinstance(holder, dict) else None
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
