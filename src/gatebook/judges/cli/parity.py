"""`gatebook judge parity`"""

from dataclasses import dataclass

import click

from gatebook.judges import parity as input_parity
from gatebook.judges.cli import completers
from gatebook.judges.stages.workspace import Workspace
from gatebook.model import Severity
from gatebook.terminal import console, places
from gatebook.wording import counted, shell_word


@dataclass(frozen=True)
class _Fault:
    rule: str
    severity: str
    path: str
    line: int | None
    message: str
    hint: str


@dataclass(frozen=True)
class _Parity:
    judge: str
    holds: bool
    captures: list[str]
    findings: list[_Fault]


@click.command()
@click.argument("name", shell_complete=completers.judges)
@console.format_option
def parity(name: str, format_name: str) -> None:
    """Stage 2: check that the judge sees what the agent saw.

    Compares each capture with its hashes, and target.md with the captures. Exits with 1 on a mismatch.

    \b
    Example:
      gatebook judge parity support
    """
    with places.project() as project:
        workspace = Workspace.open(project, name)
        tree, layout = workspace.change.head, workspace.layout
        # Without a target, there is no list of what the judge has to see.
        workspace.text(layout.target)
        found = input_parity.findings(tree, layout)
        captures = [record.id for record in input_parity.read(tree, layout)[0].values()]
    faults = [_Fault(f.rule, f.severity.reported.value, f.path, f.line, f.message, f.hint) for f in found]
    result = _Parity(layout.name, all(f.severity is not Severity.ERROR for f in found), captures, faults)
    console.show(format_name, result, _lines(result), ())
    if not result.holds:
        raise click.exceptions.Exit(1)


def _lines(result: _Parity) -> list[str]:
    lines, name, count = [], result.judge, len(result.captures)
    for each in result.findings:
        place = f"{each.path}:{each.line}" if each.line else each.path
        lines += [f"{place}: {each.severity}: {each.message} [{each.rule}]", f"  hint: {each.hint}"]
    if not result.holds:
        return [*lines, "Parity is broken, which holds trust at low.", "Next: mend it, and run this again."]
    if not count:
        step = f"capture a run with `gatebook judge capture {shell_word(name)} ID -- COMMAND`"
        return [*lines, f"{name} has no capture, so no recorded run was checked.", f"Next: {step}."]
    step = f"once evaluator.md is filled in, have it reviewed with `gatebook judge panel {shell_word(name)}`"
    return [*lines, f"Parity holds for {counted(count, 'capture')}.", f"Next: {step}."]
