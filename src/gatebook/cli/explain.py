"""`gatebook explain`"""

import difflib

import click

from gatebook.cli import completers, console
from gatebook.engine.registry import all_rules
from gatebook.model import Rule
from gatebook.render import rules as documentation


@click.command()
@click.argument("name", metavar="[RULE]", required=False, shell_complete=completers.rules)
def explain(name: str | None) -> None:
    """Say what a rule finds, why, and how to put it right.

    With a gate's name, or nothing, list the rules.

    \b
    Example:
      gatebook explain ledger/row-edited
    """
    gate = (name or "").strip("/ ").lower()
    of_gate = [rule for rule in all_rules().values() if gate in ("", rule.id.partition("/")[0])]
    console.say(
        documentation.listing(of_gate) if of_gate else documentation.explanation(rule_named(name or ""))
    )


def rule_named(name: str) -> Rule:
    """A rule by its id as people copy it: in any case, in brackets, or without its gate."""
    wanted = name.strip("[]` ").lower()
    found = [rule for rule in all_rules().values() if wanted in (rule.id, rule.id.partition("/")[2])]
    if len(found) == 1:
        return found[0]
    guesses = [rule.id for rule in found] or difflib.get_close_matches(wanted, all_rules(), n=1, cutoff=0.5)
    advice = (
        f"Did you mean `{'` or `'.join(guesses)}`?" if guesses else "Run `gatebook explain` for the list."
    )
    raise click.UsageError(f"There is no rule {name!r}. {advice}")
