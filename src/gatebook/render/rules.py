"""Rules as documentation: for `gatebook explain`, and the reference page."""

import textwrap
from collections.abc import Iterable, Iterator
from itertools import groupby

from gatebook.model import Rule

_INTRODUCTION = """\
# Rules

<!-- Generated from the rules by `make docs`. -->

Only a new error blocks, and a new finding at the level `approve` [needs approval](trust.md#approval).
`gatebook explain RULE` prints a rule's reason, fix and examples, and the policy's
[`rules`](policy.md#rules) key changes its level or switches it off.
"""


def listing(rules: Iterable[Rule]) -> str:
    known = list(rules)
    width = max(len(rule.id) for rule in known)
    return "".join(f"{rule.id:{width}}  {rule.severity:7}  {rule.summary}\n" for rule in known)


def explanation(rule: Rule) -> str:
    parts = [
        f"{rule.id} ({rule.severity})",
        *map(_filled, (rule.summary, f"Why: {rule.why}", f"Fix: {rule.hint}")),
    ]
    parts += [f"{title}:\n{textwrap.indent(example, '    ')}" for title, example in _examples(rule)]
    return "\n\n".join(parts) + "\n"


def reference(rules: Iterable[Rule]) -> str:
    parts = [_INTRODUCTION.rstrip()]
    for gate, group in groupby(rules, key=lambda rule: rule.id.partition("/")[0]):
        rows = (f"| `{r.id}` | {r.severity} | {r.summary.replace('|', '&#124;')} |" for r in group)
        parts += [f"## {gate}", "\n".join(["| Rule | Default | Finds |", "|---|---|---|", *rows])]
    return "\n\n".join(parts) + "\n"


def markdown_explanation(rule: Rule) -> str:
    parts = [f"{rule.summary} {rule.why}", f"**Fix:** {rule.hint}"]
    parts += [f"{title}:\n\n````text\n{example}\n````" for title, example in _examples(rule)]
    return "\n\n".join(parts) + "\n"


def _examples(rule: Rule) -> Iterator[tuple[str, str]]:
    return (
        (title, text.rstrip("\n")) for title, text in (("Before", rule.before), ("After", rule.after)) if text
    )


def _filled(paragraph: str) -> str:
    return textwrap.fill(paragraph, 88, break_long_words=False, break_on_hyphens=False)
