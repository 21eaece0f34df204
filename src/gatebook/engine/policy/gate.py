"""The policy gate: does this change break or weaken the gate itself?"""

import difflib
from collections.abc import Iterable, Iterator, Sequence

from gatebook.engine import waivers
from gatebook.engine.policy import misnamed, rules
from gatebook.engine.policy.effective import SETTINGS_FILES, Policies
from gatebook.engine.policy.model import POLICY_FILES, Policy
from gatebook.engine.policy.reader import Source
from gatebook.gates.base import Job
from gatebook.gates.ledger.settings import LedgerSettings
from gatebook.git.change import Change
from gatebook.model import BadPolicy, Finding, Result, Rule, Severity
from gatebook.readers import jsonl

_MAX_GUESSES = 1000
_MAX_REASON = 500


class PolicyGate:
    name = "policy"
    reads_history = True

    def rules(self) -> Sequence[Rule]:
        return rules.RULES

    def subjects(self, job: Job[Policies]) -> Iterable[str]:
        if waivers.FILE in job.change.changed:
            yield waivers.FILE
        yield from misnamed.files(job.change, job.settings.applied)
        proposed, former = job.settings.proposed, job.settings.former
        if proposed is not None:
            named = [policy.path for policy in (proposed, former) if policy and policy.path in POLICY_FILES]
            yield from named[:1] if named or proposed == former else POLICY_FILES[:1]

    def check(self, job: Job[Policies], subjects: Sequence[str]) -> Iterable[Result]:
        head, proposed = job.change.head, job.settings.proposed
        files = [*SETTINGS_FILES, *(proposed.schemas if isinstance(proposed, Policy) else ())]
        for subject in subjects:
            if subject == waivers.FILE:
                yield Result(self.name, subject, tuple(_added_waivers(job.change)), inputs=(subject,))
            elif subject not in POLICY_FILES:
                yield Result(self.name, subject, (misnamed.finding(subject),), inputs=(subject,))
            else:
                findings = (
                    *_findings(job.settings, job.change),
                    *_unused_patterns(job),
                    *_miscased_spec_dir(job),
                )
                yield Result(self.name, subject, findings, inputs=tuple(filter(head.kind, files)))


def _added_waivers(change: Change) -> Iterator[Finding]:
    told = set()
    for line in waivers.added(change):
        waiver = waivers.parse(line.text)
        if waiver is None and jsonl.is_row(line.text):
            yield rules.INVALID_WAIVER.finding(waivers.FILE, line.number, "this row is not a whole waiver")
        elif waiver:
            message = f"`{waiver.rule}` is waived for `{waiver.path}`: {waiver.reason[:_MAX_REASON]}"
            if message not in told:
                told.add(message)
                yield rules.WAIVER_ADDED.finding(waivers.FILE, line.number, message)


def _findings(policies: Policies, change: Change) -> Iterator[Finding]:
    proposed, former = policies.proposed, policies.former
    if isinstance(proposed, BadPolicy):
        yield rules.INVALID.finding(proposed.path, proposed.line, proposed.message, hint=proposed.cure)
    elif isinstance(former, BadPolicy):
        yield rules.REPAIRED.finding(
            former.path, None, f"base's policy is broken ({former.cause}), and is replaced"
        )
    elif former and proposed and former is not proposed:
        from gatebook.engine.policy.strictness import loosenings

        source = Source(change.head)
        for loosening in loosenings(former, proposed, change):
            path, line = (loosening.schema, None) if loosening.schema else source.place(loosening.keys)
            yield rules.LOOSENED.finding(path, line, loosening.message, key=loosening.message)


def _unused_patterns(job: Job[Policies]) -> Iterator[Finding]:
    head, policy = job.change.head, job.settings.proposed
    if not (job.change.checks_everything and isinstance(policy, Policy) and policy.settings.ledgers):
        return
    ledgers = LedgerSettings(policy.settings.ledgers)
    strays = [path for path in head.files() if path.lower().endswith(".jsonl") and not ledgers.covering(path)]
    source = Source(head)
    for position, entry in enumerate(ledgers.named):
        if not any(entry.covers(path) for tree in (head, job.change.base) for path in tree.files()):
            near = difflib.get_close_matches(entry.path, strays[:_MAX_GUESSES], n=1, cutoff=0.7)
            path, line = source.place(("ledgers", position))
            yield rules.UNUSED_PATTERN.finding(
                path,
                line,
                f"`{entry.path}` matches no file" + "".join(f", not even `{path}`" for path in near),
                severity=None if near else Severity.NOTE,
            )


def _miscased_spec_dir(job: Job[Policies]) -> Iterator[Finding]:
    head, policy = job.change.head, job.settings.proposed
    if not isinstance(policy, Policy) or head.kind(folder := policy.settings.intent.spec_dir):
        return
    if near := next((path for path in head.files() if path.lower().startswith(f"{folder.lower()}/")), None):
        message = f"`{folder}` matches no folder, not even `{near[: len(folder)]}`"
        yield rules.UNUSED_PATTERN.finding(
            *Source(head).place(("intent", "spec_dir")),
            message,
            hint="Give `spec_dir` the folder's letter case.",
        )


GATE = PolicyGate()
