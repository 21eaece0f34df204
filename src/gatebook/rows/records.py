"""gatebook's own records in the split layout: one row in each file, so that no two branches conflict.

The folder `.gatebook/NAME/` and the file `.gatebook/NAME.jsonl` are one ledger, whatever the policy's layout.
"""

import re

from gatebook.git.tree import Tree

NAMES = ("effectiveness", "predictions", "calibration", "reflections", "waivers")
LEDGERS = tuple(f".gatebook/{name}.jsonl" for name in NAMES)
# Matches every record file, and a few others.
PATTERN = ".gatebook/*/*.json"
_RECORD = re.compile(rf"\.gatebook/({'|'.join(NAMES)})/[^/]+\.json")


def ledger_of(path: str) -> str | None:
    """Return the ledger that a record file belongs to, or None for any other path."""
    found = _RECORD.fullmatch(path)
    return f".gatebook/{found[1]}.jsonl" if found else None


def folder_of(ledger: str) -> str:
    return ledger.removesuffix(".jsonl")


def files(tree: Tree, ledger: str) -> list[str]:
    """Return a ledger's record files, oldest first."""
    folder = folder_of(ledger)
    names = tree.children(folder) if ledger in LEDGERS else ()
    return [f"{folder}/{name}" for name in names if name.endswith(".json")]
