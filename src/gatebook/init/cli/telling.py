"""What `init` says."""

import shutil
import sys
import textwrap
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import click

from gatebook.engine.project import Project
from gatebook.files import fixes
from gatebook.gates import GATES
from gatebook.git.repository import Repository
from gatebook.init.cli.named import typed
from gatebook.init.debt import Debt
from gatebook.init.git_hooks import PROGRAM
from gatebook.init.plan import Plan
from gatebook.init.survey import Reason, Sighting
from gatebook.render.printable import log_safe, printable
from gatebook.terminal import console
from gatebook.wording import counted

_FEW = 5
_WIDEST = 100
_CURES = {
    Reason.IGNORED_LEDGER: "To cure that, run `git add --force PATH`, or change the line that ignores it.",
    Reason.IGNORED: "For one that is a ledger, run `git add --force PATH` first.",
}
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def paragraph(heading: str, lines: Sequence[str] = ()) -> None:
    """The lines are not wrapped, so that they can be copied."""
    width = min(shutil.get_terminal_size().columns, _WIDEST) if sys.stdout.isatty() else sys.maxsize
    text = textwrap.fill(printable(heading), width, break_long_words=False, break_on_hyphens=False)
    shown = click.style(log_safe(text), bold=True) if lines and console.wants_colour() else log_safe(text)
    console.say(
        shown + "\n" + "".join(log_safe(f"  {printable(line)}".rstrip()) + "\n" for line in lines) + "\n"
    )


def sightings(found: Sequence[Sighting], is_shallow: bool, verbose: bool) -> None:
    for reason in Reason:
        lines = [f"{s.path} ({s.detail})" if s.detail else s.path for s in found if s.reason is reason]
        if lines:
            shown = (
                lines if verbose or reason is Reason.GROWS else _first_few(lines, "; --verbose lists them")
            )
            paragraph(f"{reason.value}:", [*shown, *filter(None, [_CURES.get(reason)])])
    if is_shallow and found:
        paragraph(
            "This is a shallow clone, so older growth and older rewrites were not seen. "
            "For the whole story, run `git fetch --unshallow` first."
        )
    if any(
        s.reason in (Reason.IGNORED, Reason.REWRITTEN, Reason.TOO_YOUNG, Reason.UNCOMMITTED) for s in found
    ):
        paragraph("To protect a file that was left out, add `--ledger PATH`.")


def debt(errors: Debt) -> None:
    if total := errors.old.total():
        gates = ", ".join(f"{count:,} in {gate}" for gate, count in sorted(errors.old.items()))
        paragraph(
            f"Old debt: {counted(total, 'error')} ({gates}). It will not block a commit or a pull "
            "request: only new errors do. `gatebook check` lists it, and `gatebook fix` mends some."
        )
    else:
        paragraph("Old debt: none.")
    if total and errors.is_unpushed:
        paragraph(
            "A first push is checked from its root commit, so make it with `git push --no-verify`. "
            "That skips any other pre-push hook too."
        )
    if errors.blocked:
        heading = "Work that is not merged yet has errors, which will block it. `gatebook check` shows them:"
        paragraph(heading, _first_few(errors.blocked))


def edits(plan: Plan, heading: str) -> None:
    _table(heading, [*((edit.path, edit.summary) for edit in plan.edits), *_installed(plan)])


def _installed(plan: Plan) -> Iterator[tuple[str, str]]:
    def shown(path: Path) -> str:
        return (path.relative_to(plan.root) if path.is_relative_to(plan.root) else path).as_posix()

    for hook in plan.installation.hooks if plan.installation else ():
        if hook.kept_in:
            yield shown(hook.path), f"the hook; the one that was there is kept in {shown(hook.kept_in)}"
        else:
            yield shown(hook.path), "the hook, added to the script that is there" if hook.old else "the hook"
    if plan.installation and plan.installation.program:
        yield "git's config", f"{PROGRAM}, for a client whose PATH lacks gatebook"


def _table(heading: str, rows: Sequence[tuple[str, str]]) -> None:
    width = max(len(name) for name, _ in rows)
    paragraph(heading, [f"{name:{width}}  {summary}" for name, summary in rows])


def diff(plan: Plan) -> None:
    text = b"".join(fixes.patch(edit, plan.root) for edit in plan.edits).decode()
    for line in text.replace("\r\n", "\n").split("\n"):
        colour = _DIFF_COLOURS.get(line[:1]) if console.wants_colour() else None
        shown = log_safe(printable(line))
        console.say((click.style(shown, fg=colour) if colour else shown) + "\n")


def preview(plan: Plan) -> None:
    if plan.edits:
        diff(plan)
    if installed := list(_installed(plan)):
        _table("To install:", installed)
    chores(plan)
    paragraph("Nothing to change." if plan.is_empty else "This was a dry run: nothing was written.")


def chores(plan: Plan) -> None:
    for chore in plan.chores:
        paragraph(f"To do: {chore.text}", chore.snippet.splitlines())


def next_steps(plan: Plan, repo: Repository, uses_pre_commit: bool) -> None:
    steps = []
    if uses_pre_commit and (folder := repo.git.run("config", "core.hooksPath", allowed=(0, 1)).strip()):
        paragraph(f"To do: git runs the hooks in {folder}. Have its pre-commit hook run:", ["pre-commit run"])
    elif uses_pre_commit:
        manager = next(filter(shutil.which, ("pre-commit", "prek")), None)
        steps += [f"{manager} install"] if manager else ["pipx install pre-commit", "pre-commit install"]
    if paths := [edit.path for edit in plan.edits]:
        force = ["--force"] if Project(GATES, repo.root, repo).ignore_warnings(paths) else []
        steps.append(" ".join(["git add", *force, *(typed(repo, path) for path in paths)]))
    hooks = plan.installation.hooks if plan.installation else []
    if kept := _to_commit(repo, {hook.kept_in for hook in hooks if hook.kept_in}):
        steps.append(f"git add {kept}")
    if scripts := _to_commit(repo, {hook.path for hook in hooks}):
        # On Windows, git learns of a file's mode in no other way.
        steps.append(f"git add --chmod=+x {scripts}")
    if paths or scripts:
        paragraph("Next:", [*steps, 'git commit --message "Adopt gatebook"'])


def _to_commit(repo: Repository, written: Collection[Path]) -> str:
    """Return, as a shell takes them, the paths that are in the work tree and that git does not ignore."""
    inside = [path.relative_to(repo.root) for path in sorted(written) if path.is_relative_to(repo.root)]
    paths = [path.as_posix() for path in inside if ".git" not in path.parts]
    return " ".join(typed(repo, p) for p in paths if not Project(GATES, repo.root, repo).ignore_warnings([p]))


def _first_few(lines: Sequence[str], advice: str = "") -> Sequence[str]:
    return [*lines[:_FEW], f"and {len(lines) - _FEW:,} more{advice}"] if len(lines) > _FEW + 1 else lines
