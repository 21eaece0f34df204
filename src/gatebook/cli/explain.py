"""`gatebook explain`, and finding or completing a rule by its name."""

import difflib

import click
from click.shell_completion import CompletionItem

from gatebook.gates import GATES
from gatebook.model import Rule
from gatebook.render import rules as documentation
from gatebook.terminal import console


def complete_rules(context: click.Context, parameter: click.Parameter, typed: str) -> list[CompletionItem]:
    found = (rule for name, rule in sorted(GATES.rules().items()) if name.startswith(typed.lower()))
    return [CompletionItem(rule.id, help=rule.summary) for rule in found]


def complete_waivable_rules(
    context: click.Context, parameter: click.Parameter, typed: str
) -> list[CompletionItem]:
    return [
        item for item in complete_rules(context, parameter, typed) if not item.value.startswith("policy/")
    ]


@click.command()
@click.argument("name", metavar="[RULE]", required=False, shell_complete=complete_rules)
def explain(name: str | None) -> None:
    """Say what a rule finds, why, and how to put it right.

    With a gate's name, or nothing, list the rules.

    \b
    Example:
      gatebook explain ledger/row-edited
    """
    gate = (name or "").strip("/ ").lower()
    of_gate = [rule for rule in GATES.rules().values() if gate in ("", rule.id.partition("/")[0])]
    console.say(
        documentation.listing(of_gate) if of_gate else documentation.explanation(rule_named(name or ""))
    )


def rule_named(name: str) -> Rule:
    """Return a rule by its id as people copy it: in any case, in brackets, or without its gate."""
    wanted = name.strip("[]` ").lower()
    found = [rule for rule in GATES.rules().values() if wanted in (rule.id, rule.id.partition("/")[2])]
    if len(found) == 1:
        return found[0]
    guesses = [rule.id for rule in found] or difflib.get_close_matches(wanted, GATES.rules(), n=1, cutoff=0.5)
    advice = (
        f"Did you mean `{'` or `'.join(guesses)}`?" if guesses else "Run `gatebook explain` for the list."
    )
    raise click.UsageError(f"There is no rule {name!r}. {advice}")
