"""Scoring a spec's evals, and saving the scorecard."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from gatebook.files.writing import write_all
from gatebook.formats import text as disk
from gatebook.formats import yaml
from gatebook.formats.errors import Unreadable
from gatebook.formats.sections import value_at
from gatebook.formats.text import decode
from gatebook.intent.authoring import user_keys
from gatebook.intent.authoring.target import Reading, Target
from gatebook.intent.cards import by_model, writing
from gatebook.intent.cards.accounting import Account
from gatebook.intent.cards.reading import FAIL, OVERRIDE_PASS
from gatebook.intent.gate import unfinished
from gatebook.model import CannotCheck, Finding, Metric, Mode, Report, Result

if TYPE_CHECKING:
    from gatebook.llm.model import Model


@dataclass(frozen=True)
class Scored:
    report: Report
    card: Mapping[str, object]
    # The scorecard's, from the root.
    path: str

    @property
    def passed(self) -> bool:
        return self.card["result"] != FAIL


def score(target: Target, model: "Model | None" = None, force: bool = False) -> Scored:
    """Only under `force` does an offline scorecard replace a model's, or one that cannot be read."""
    reading = target.read()
    job, offline = reading.job, reading.offline
    account = Account(job, offline)
    if not reading.folder.evals:
        raise CannotCheck(f"`{target.folder}` has no evals", "Write them with `gatebook evals author`.")
    if not (force or model):
        require_replaceable(account)
    if model:
        from gatebook.intent.authoring.model_scoring import assess

        total, findings, card = by_model.judge(job, offline, assess(model, reading), now())
    else:
        total, findings = offline.score, tuple(offline.findings)
        card = writing.build(offline, total, findings, job.settings, now())
    if card["result"] == FAIL and account.card and account.override:
        record = {key: value_at(account.card.data, ("override", key)) for key in user_keys.OVERRIDE_KEYS}
        card |= {"result": OVERRIDE_PASS, "override": {k: v for k, v in record.items() if v is not None}}
        findings = tuple(account.overridden(findings))
    save(target, account, card)
    return Scored(_report(reading, findings, writing.metrics(total)), card, account.path)


def require_replaceable(account: Account) -> None:
    if error := account.fault:
        place = account.path + (f":{error.line}" if error.line else "")
        raise CannotCheck(f"{place}: {error.message}", "Correct the scorecard, or replace it with --force.")
    if account.card and account.card.is_by_model:
        cure = "Score with --model or --model-command, or replace it with --force."
        raise CannotCheck(f"{account.path} is a model's scorecard, which an offline one would replace", cure)


def save(target: Target, account: Account, card: dict[str, object]) -> None:
    """Write `card` over the scorecard, and keep its other keys. One that would gain only a time is left."""
    # From the disk, since git may ignore the scorecard.
    file = disk.real(target.root / account.path)
    try:
        before = decode(disk.read(file)) if file.is_relative_to(disk.real(target.root)) else ""
        old = yaml.load(before).value
    except (OSError, Unreadable):
        before, old = "", None
    text = user_keys.updated(before, card)
    new: Any = yaml.load(text).value
    if not isinstance(old, dict) or old | {"timestamp": None} != new | {"timestamp": None}:
        write_all(target.root, {account.path: text})


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _report(reading: Reading, findings: Sequence[Finding], metrics: Mapping[str, Metric]) -> Report:
    found = (*reading.job.graded(unfinished(reading.folder)), *findings)
    return Report(
        Mode.TREE, (Result("intent", reading.folder.path, found, writing.label(found), metrics),), ("intent",)
    )
