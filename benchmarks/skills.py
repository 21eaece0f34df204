"""Times `gatebook check --only skills` beside `agnix .` on a copy of a folder of skills."""

import json
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

from benchmarks.timing import GATEBOOK, Comparison, cold_seconds, compare, seconds

RUNS = 9
CHECK = "check", "--only", "skills"
# Both tools exit with 1 where they find errors.
VERDICTS = 0, 1


def comparison(original: Path, copy: Path, peers: Path) -> Comparison:
    shutil.copytree(original, copy, symlinks=True)
    done = subprocess.run([*GATEBOOK, *CHECK, "--format", "json"], cwd=copy, capture_output=True, text=True)
    count = len(json.loads(done.stdout)["results"]) if done.returncode in VERDICTS else 0
    if not count:
        sys.exit(f"gatebook checked no skill in {original}.\n{done.stderr}")
    own = partial(cold_seconds, copy, *CHECK, codes=VERDICTS, prints=rf" {count:,} subject")
    summary = r"Found \d+ error|No issues found"
    peer = partial(seconds, copy, str(peers / "agnix"), ".", codes=VERDICTS, prints=summary)
    return compare(f"`check --only skills`, {count:,} skills", own, peer, 1.0, RUNS)
