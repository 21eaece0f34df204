"""Recording that a spec goes ahead in spite of its errors."""

from gatebook.files.writing import remove
from gatebook.git import paths
from gatebook.intent.authoring import scoring
from gatebook.intent.authoring.target import Target
from gatebook.intent.cards import writing
from gatebook.intent.cards.accounting import Account
from gatebook.intent.cards.reading import OVERRIDE_PASS, PASS
from gatebook.intent.folders import MARKER
from gatebook.model import CannotCheck


def override(target: Target, justification: str) -> str:
    """The scorecard's path. A model's scores stay in it; offline ones are made afresh."""
    if not justification.strip():
        raise CannotCheck(
            "the justification is blank", "Say why it is right to go on. Reviewers will read it."
        )
    reading = target.read()
    job, offline = reading.job, reading.offline
    account = Account(job, offline)
    if not reading.folder.has_evals:
        raise CannotCheck(f"`{target.folder}` has no evals", "Write them with `gatebook evals author`.")
    if account.fault:
        cure = "Correct the scorecard, or replace it with `gatebook evals score --force`."
        raise CannotCheck(f"{account.path}:{account.fault.line or 1}: {account.fault.message}", cure)
    if writing.label(account.findings()) == PASS:
        raise CannotCheck(f"`{target.folder}` passes", "There is nothing to override.")
    time = scoring.now()
    is_by_model = account.card and account.card.is_by_model
    card = {} if is_by_model else writing.build(offline, offline.score, offline.findings, job.settings, time)
    record = {
        "overridden": True,
        "justification": justification.strip(),
        "overridden_by": (target.repo and target.repo.user()) or "manual override",
        "override_date": time[:10],
        "digest": offline.material.digest,
    }
    scoring.save(target, account, card | {"result": OVERRIDE_PASS, "override": record})
    for marker in {*reading.folder.markers, paths.join(paths.parent(account.path), MARKER)}:
        remove(target.root / marker)
    return account.path
