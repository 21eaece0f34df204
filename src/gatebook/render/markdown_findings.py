"""Findings as Markdown: by subject, then by rule, with each cure said once."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from gatebook.model import Finding, Result, State
from gatebook.render.markdown_links import Links
from gatebook.render.markdown_text import code, prose


def listing(
    results: Sequence[Result], wanted: Callable[[Finding], bool], links: Links, *, most: int, per_rule: int
) -> Iterator[str]:
    """Paragraphs for the wanted findings: `most` in all, and `per_rule` of one rule in one subject."""
    room, left_out = most, 0
    for result in results:
        for index, findings in enumerate(_by_rule(result, wanted)):
            shown = findings[: min(per_rule, room)]
            if not shown:
                left_out += len(findings)
                continue
            room -= len(shown)
            if index == 0:
                yield f"#### {code(result.subject)}"
            yield from _one_rule(shown, len(findings) - len(shown), result.subject, links)
    if left_out:
        yield f"*{left_out:,} more not shown here.*"


def _by_rule(result: Result, wanted: Callable[[Finding], bool]) -> list[list[Finding]]:
    groups: dict[str, list[Finding]] = {}
    for finding in filter(wanted, result.findings):
        groups.setdefault(finding.rule, []).append(finding)
    return list(groups.values())


def _one_rule(shown: list[Finding], more: int, subject: str, links: Links) -> Iterator[str]:
    runs = [(hint, list(run)) for hint, run in groupby(shown, key=lambda finding: finding.hint)]
    for number, (hint, run) in enumerate(runs, 1):
        lines = [_item(finding, subject, links) for finding in run]
        if more and number == len(runs):
            lines.append(f"- *and {more:,} more like this*")
        lead = "" if run[0].state is State.WAIVED else "**Fix:** "
        yield "\n".join([*lines, f"  > {lead}{prose(hint)} <sub>{code(run[0].rule)}</sub>"])


def _item(finding: Finding, subject: str, links: Links) -> str:
    # The heading has named the subject already.
    if finding.path == subject and finding.line:
        label = f"Line {finding.line}"
    else:
        name = finding.path.removeprefix(f"{subject}/")
        label = code(f"{name}:{finding.line}" if finding.line else name)
    commit = f" in {links.commit(finding.commit)}" if finding.commit else ""
    return f"- {links.file(finding.path, finding.line, label)}{commit}: {prose(finding.message)}"
