"""Asking what to do next."""

import re
from collections.abc import Mapping, Sequence

from gatebook.intent.authoring.dialogue import Action, Choice
from gatebook.intent.cli.author.terminal import Terminal
from gatebook.intent.reading.criteria import Criterion
from gatebook.intent.reading.evals import Names

_OPTIONS = {
    Action.APPROVE: ("approve", "approve them all, and score"),
    Action.EDIT: ("edit", "edit evals: `e {0}`, or `e all`"),
    Action.REJECT: ("reject", "reject evals, and have them written afresh: `r {0}`"),
    Action.AMEND: ("declare", "declare the change under `amends` in the spec"),
    Action.RESCORE: ("score", "score again, after changing the files yourself"),
    Action.OVERRIDE: ("override", "override, with a written justification"),
    Action.STOP: ("quit", "quit, and keep what is written"),
}


def choose(
    terminal: Terminal, actions: Sequence[Action], criteria: Mapping[str, Criterion], flagged: Sequence[str]
) -> Choice:
    example = " ".join(flagged or list(criteria)[:1])
    keys = {key: action for action in actions for key in (_OPTIONS[action][0], _OPTIONS[action][0][0])}
    terminal.say()
    for word, meaning in map(_OPTIONS.__getitem__, actions):
        terminal.say(f"  {word[0]}  {meaning.format(example)}")
    while True:
        words = _words(terminal.ask("Your choice: "))
        if words and words[0] not in keys and _named(words, criteria):
            words = ["edit", *words]
        if not words or words[0] not in keys:
            terminal.say(f"Type one of: {', '.join(key for key in keys if len(key) == 1)}.")
        elif choice := _completed(terminal, keys[words[0]], words[1:], criteria):
            return choice


def _completed(
    terminal: Terminal, action: Action, words: list[str], criteria: Mapping[str, Criterion]
) -> Choice | None:
    if action is Action.OVERRIDE:
        if reason := terminal.ask("Why is it right to go on? Reviewers will read this: ").strip():
            return Choice(action, reason=reason)
        terminal.say("An override needs a justification.")
        return None
    if action not in (Action.EDIT, Action.REJECT):
        return Choice(action)
    ids = ", ".join(criteria)
    named = _named(words or _words(terminal.ask(f"Which of {ids}, or all? ")), criteria)
    if not named:
        terminal.say(f"The criteria are {ids}.")
        return None
    return Choice(
        action, named, terminal.ask("What is wrong? (optional) ") if action is Action.REJECT else ""
    )


def _words(answer: str) -> list[str]:
    return re.findall(r"[^\s,]+", answer.lower())


def _named(words: Sequence[str], criteria: Mapping[str, Criterion]) -> list[Criterion]:
    """Nothing, unless every word names a criterion."""
    if list(words) == ["all"]:
        return list(criteria.values())
    names = Names(list(criteria.values()))
    found = [names.criterion(f"{word.removesuffix('.md')}.md") for word in words]
    return list(dict.fromkeys(filter(None, found))) if all(found) else []
