"""New or existing: a finding that base has too is old debt, and does not block."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from gatebook.gates.base import Gate, Job, no_progress
from gatebook.git import paths
from gatebook.git.change import Change
from gatebook.git.tree import Tree
from gatebook.model import Result, State


def mark_existing(gate: Gate[Any], job: Job[Any], results: Sequence[Result]) -> list[Result]:
    formers: dict[str, list[Result]] = {result.subject: [] for result in results}
    for base in (job.change.base, *job.change.merging):
        for subject, former in _in_base(gate, job, base, list(formers)):
            formers[subject].append(former)
    return [_compared(result, formers[result.subject]) for result in results]


def _compared(result: Result, formers: Sequence[Result]) -> Result:
    # What an override held back was never accepted as debt, so it blocks once the override ends.
    known = {(f.rule, f.key) for former in formers for f in former.findings if f.state is not State.WAIVED}
    findings = tuple(
        replace(f, state=State.EXISTING) if f.state is State.NEW and (f.rule, f.key) in known else f
        for f in result.findings
    )
    return replace(result, findings=findings, before=formers[0].standing if formers else None)


def _in_base(
    gate: Gate[Any], job: Job[Any], base: Tree, subjects: Sequence[str]
) -> Iterator[tuple[str, Result]]:
    """Each subject with base's result for it, from wherever it was then."""
    at_base = replace(
        job, change=replace(Change.at_rest(base), history=job.change.history), progress=no_progress
    )

    def results(folders: Sequence[str]) -> dict[str, Result]:
        present = sorted(folder for folder in set(folders) if base.kind(folder))
        return {result.subject: result for result in gate.check(at_base, present)} if present else {}

    in_place = results(subjects)
    yield from ((subject, in_place[subject]) for subject in subjects if subject in in_place)
    arrivals = [subject for subject in subjects if subject not in in_place]
    origins = _origins(job.change, base, arrivals) if arrivals else {}
    # Debt that an exclusion hid was never accepted.
    moved = results([origin for origin in origins.values() if not job.is_excluded(origin)])
    for subject, origin in origins.items():
        if origin in moved and _is_gone(moved[origin], job.change.head):
            yield subject, moved.pop(origin)


def _origins(change: Change, base: Tree, subjects: Sequence[str]) -> dict[str, str]:
    """The folder that most of a subject's files came from, or else a vanished one of the same name."""
    deleted = [path for path in change.changed if change.head.kind(path) is None]
    if not deleted:
        return {}
    votes: dict[str, Counter[str]] = {subject: Counter() for subject in subjects}
    for new, old in change.renames(base).items():
        for subject in filter(votes.__contains__, paths.ancestors(new)):
            inner = paths.relative(new, subject)
            if f"/{old}".lower().endswith(f"/{inner}".lower()):
                votes[subject][old[: -len(inner)].rstrip("/") or paths.ROOT] += 1
    emptied = {folder for path in deleted for folder in paths.ancestors(path) if not change.head.kind(folder)}
    namesakes = {paths.name(folder): folder for folder in sorted(emptied)}
    guesses = {
        s: votes[s].most_common(1)[0][0] if votes[s] else namesakes.get(paths.name(s)) for s in subjects
    }
    return {subject: origin for subject, origin in guesses.items() if origin}


def _is_gone(former: Result, head: Tree) -> bool:
    """A copy brings new debt; only a move takes the old debt along."""
    own_files = [path for path in former.inputs if paths.is_within(path, former.subject)]
    return bool(own_files) and not any(map(head.kind, own_files))
