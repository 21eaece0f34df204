"""Holding a committed scorecard to account, and honouring its override."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from gatebook import digests
from gatebook.engine.gate import Job
from gatebook.formats.errors import Unreadable
from gatebook.intent import folders, material
from gatebook.intent.cards import arithmetic, reading, rules
from gatebook.intent.cards.reading import PASS, Card, Override
from gatebook.intent.offline import Offline
from gatebook.intent.settings import IntentSettings
from gatebook.model import Finding, Severity, State

_MAX_QUOTE = 500


class Account:
    def __init__(self, job: Job[IntentSettings], offline: Offline) -> None:
        self.job, self.offline = job, offline
        self.digest = offline.material.digest
        self.path = reading.place(job.change.head, offline.material.folder.path)
        self.card: Card | None = None
        self.fault: Unreadable | None = None
        try:
            self.card = reading.read(job.change.head, self.path)
        except Unreadable as error:
            self.fault = error

    @cached_property
    def is_fresh(self) -> bool:
        return bool(self.card and (self.card.digest or self._digest_when_written()) == self.digest)

    @property
    def has_fresh_model_card(self) -> bool:
        return bool(self.card and self.card.is_by_model and self.is_fresh)

    @property
    def override(self) -> Override | None:
        """The one in force."""
        recorded = self.card and self.card.override
        holds = recorded and (recorded.digest == self.digest if recorded.digest else self.is_fresh)
        return recorded if recorded and holds else None

    def findings(self) -> tuple[Finding, ...]:
        """The offline findings and the scorecard's own. A recorded pass lifts none of them."""
        about_evals = self.job.graded([*self.offline.findings, *self._standing(), *self._model_required()])
        return (*self.job.graded(self._honesty()), *self.overridden(about_evals))

    def overridden(self, findings: Iterable[Finding]) -> Iterator[Finding]:
        if not (self.card and (override := self.override)):
            yield from findings
            return
        yield from self.job.graded([self._exception(self.card, override)])
        for finding in findings:
            waived = replace(finding, state=State.WAIVED, hint=f"The justification is in {self.path}.")
            yield waived if finding.severity is Severity.ERROR else finding

    def _digest_when_written(self) -> str:
        """Another tool's scorecard is taken to be about the text of the commit that wrote it."""
        head, history = self.job.change.head, self.job.change.history
        path = head.resolve(self.path) or self.path
        then = history.tree_that_wrote(path, head.blob_id(path)) if history else None
        if then is None:
            return self.digest
        return material.read(then, folders.look(then, self.offline.material.folder.path)).digest

    def _honesty(self) -> Iterator[Finding]:
        """Faults of the scorecard itself, which no override covers."""
        if error := self.fault:
            # Tied to the scored text, so that a broken scorecard cannot excuse later edits.
            key = digests.of(error.message, self.digest)
            yield rules.INVALID.finding(self.path, error.line, error.message, hint=error.hint, key=key)
        if self.card:
            applicable = self.offline.analysis.units if self.is_fresh else ()
            yield from arithmetic.check(self.card, self.job.settings, applicable)

    def _standing(self) -> Iterator[Finding]:
        if not (card := self.card):
            return
        if not self.is_fresh:
            yield self._stale(card)
            if card.digest:
                return
        for conflict in card.conflicts if card.is_by_model else ():
            message = f"the scorecard records an open conflict: {_quoted(conflict)}"
            line = card.document.line("system_spec_conflicts")
            yield rules.RECORDED_FAILURE.finding(
                self.path, line, message, key=digests.of(message, self.digest)
            )
        # Where the offline score still fails, its own findings say why.
        is_explained = not card.is_by_model and any(finding.blocks for finding in self.offline.findings)
        if card.result != PASS and not is_explained:
            reason = "".join(f": {_quoted(flag)}" for flag in card.blocking[:1])
            message = f"the scorecard records a failure, at {card.overall}{reason}"
            hint = None if card.is_by_model else "It passes now. Run `gatebook evals score` again."
            yield rules.RECORDED_FAILURE.finding(
                self.path, card.document.line("result"), message, hint=hint, key=self.digest
            )

    def _stale(self, card: Card) -> Finding:
        message = "the criteria or the evals changed after this scorecard was written"
        message += ", which ends its override" if card.override and not self.override else ""
        with_model = "Score the evals again with a model, or offline with `gatebook evals score --force`."
        return rules.STALE.finding(
            self.path,
            card.document.line("digest"),
            message,
            hint=with_model if card.is_by_model else None,
            key=self.digest,
            severity=None if card.digest else Severity.WARNING,
        )

    def _model_required(self) -> Iterator[Finding]:
        if self.job.settings.require_model and not self.has_fresh_model_card:
            message = "no model has scored the evals as they are now"
            yield rules.MODEL_REQUIRED.finding(self.offline.material.spec.path, 1, message, key=self.digest)

    def _exception(self, card: Card, override: Override) -> Finding:
        change = self.job.change
        finding = rules.OVERRIDDEN.finding(
            self.path,
            card.document.line("override"),
            f"the spec's errors are overridden: {_quoted(override.justification)}",
            key=digests.of(self.digest, override.justification),
        )
        # A whole tree is compared with nothing, but an override that is committed awaits no one.
        path = change.head.resolve(self.path) or self.path
        is_committed = change.base.kind(path) and change.base.blob_id(path) == change.head.blob_id(path)
        return (
            replace(finding, state=State.EXISTING) if change.checks_everything and is_committed else finding
        )


def _quoted(value: object) -> str:
    parts = [each for each in value.values() if isinstance(each, str)] if isinstance(value, dict) else [value]
    return " ".join("; ".join(map(str, parts)).split())[:_MAX_QUOTE]
