"""Times `gatebook audit` beside `git log --numstat` on a ledger of 5,000 commits and 4 MB."""

import json
import random
import shutil
import subprocess
from functools import partial
from pathlib import Path

from benchmarks.timing import Comparison, cold_seconds, compare, seconds

LEDGER = "events.jsonl"
COMMITS = 5000
RUNS = 3


def build(repo: Path) -> None:
    """Build the repository under a temporary name, and rename it once whole.

    It takes minutes, so it is kept.
    """
    draft = repo.with_suffix(".draft")
    shutil.rmtree(draft, ignore_errors=True)
    subprocess.run(["git", "init", "--quiet", "--initial-branch=main", draft], check=True)
    rng, content = random.Random(0), bytearray()
    with subprocess.Popen(["git", "fast-import", "--quiet"], cwd=draft, stdin=subprocess.PIPE) as importer:
        assert importer.stdin
        for number in range(COMMITS):
            content += json.dumps({"id": number, "note": rng.randbytes(388).hex()}).encode() + b"\n"
            header = f"commit refs/heads/main\ncommitter A <a@example.com> {number} +0000\ndata 0\n"
            importer.stdin.write(f"{header}M 100644 inline {LEDGER}\ndata {len(content)}\n".encode())
            importer.stdin.write(content)
    if importer.returncode:
        raise subprocess.CalledProcessError(importer.returncode, importer.args)
    draft.rename(repo)


def comparison(repo: Path) -> Comparison:
    if not repo.exists():
        build(repo)
    own = partial(cold_seconds, repo, "audit", LEDGER, "--format", "json", prints=rf'"commits": {COMMITS}\b')
    every_commit = rf"\A(?:[^\t]++\t0\t{LEDGER}\n){{{COMMITS}}}\Z"
    peer = partial(seconds, repo, "git", "log", "--numstat", "--", LEDGER, prints=every_commit)
    return compare(f"`audit`, {COMMITS:,} commits of a 4 MB ledger", own, peer, 0.25, RUNS)
