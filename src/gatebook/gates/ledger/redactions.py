"""A row whose removal was waived, perhaps because it held a secret, must not come back."""

from collections.abc import Iterator
from itertools import chain

from gatebook.gates import digests
from gatebook.gates.ledger import rules
from gatebook.gates.ledger.births import births
from gatebook.gates.ledger.discovery import LedgerJob
from gatebook.gates.ledger.inspection import Inspection
from gatebook.gates.ledger.store import Store
from gatebook.git.history import UNCOMMITTED
from gatebook.model import Finding, Mode
from gatebook.readers import jsonl


def restored(
    job: LedgerJob, store: Store, inspection: Inspection, path: str, content: bytes
) -> Iterator[Finding]:
    redacted = {
        digests.lost_row(digest) for name in store.kin(path) for digest in job.settings.waived.get(name, ())
    }
    if not redacted:
        return
    events = inspection.events_by_heir[path]
    # An audit also sees each row's first arrival, before anyone removed it.
    adding = () if job.change.mode is Mode.AUDIT else events
    added = (line.text for event in adding for line in jsonl.lines(event.difference.added))
    back = {row for row in chain(inspection.restored, added) if digests.of_loss(row) in redacted}
    born = births(events, back)
    for line in jsonl.lines(content) if back else ():
        if born[line.text]:
            commit = born[line.text][-1].commit
            yield rules.REDACTION_RESTORED.finding(
                path,
                line.number,
                "this row was removed under a waiver, and is back",
                commit=None if commit == UNCOMMITTED else commit,
                digests=(digests.of(rules.REDACTION_RESTORED.id, line.text),),
            )
