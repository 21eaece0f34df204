"""`gatebook explain`"""

import difflib

import click

from gatebook.cli import console
from gatebook.engine.registry import all_rules
from gatebook.render import rules as documentation


@click.command()
@click.argument("name", metavar="[RULE]", required=False)
def explain(name: str | None) -> None:
    """Say what a rule finds, why, and how to put it right.

    With a gate's name, or nothing, list the rules.

    \b
    Example:
      gatebook explain ledger/row-edited
    """
    wanted = (name or "").strip("[]/ ").lower()
    rules = all_rules().values()
    named = [rule for rule in rules if wanted in (rule.id, rule.id.partition("/")[2])]
    of_gate = [rule for rule in rules if wanted in ("", rule.id.partition("/")[0])]
    if not (named or of_gate):
        guesses = difflib.get_close_matches(wanted, all_rules(), n=1, cutoff=0.5)
        advice = f"Did you mean `{guesses[0]}`?" if guesses else "Run `gatebook explain` for the list."
        raise click.UsageError(f"There is no rule {name!r}. {advice}")
    console.say(
        documentation.listing(of_gate) if of_gate else "\n".join(map(documentation.explanation, named))
    )
