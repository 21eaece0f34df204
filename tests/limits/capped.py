"""Runs gatebook's commands in a process of their own, under a cap on memory and on CPU time."""

import json
import resource
import shlex
import subprocess
import sys
import time
from pathlib import Path

from tests.support.repo import Folder, Run

ROOT = Path(__file__).resolve().parents[2]
MIB = 1024 * 1024


def run(repo, commands, *, memory=400 * MIB, seconds=10):
    """By command. The usual cap is too small to hold a file that is over a ledger's limit."""
    arguments = [sys.executable, "-m", __name__, repo.path, str(memory), str(seconds), *commands]
    done = subprocess.run(arguments, cwd=ROOT, capture_output=True, text=True)
    runs = [Run(*json.loads(line)) for line in done.stdout.splitlines()]
    assert done.returncode == 0, (
        f"`{commands[len(runs)]}` ended with {done.returncode}: {done.stderr[-1500:]}"
    )
    return dict(zip(commands, runs, strict=True))


def _main(path, memory, seconds, *commands):
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_AS, (int(memory), int(memory)))
    for command in commands:
        deadline = int(time.process_time()) + int(seconds)
        resource.setrlimit(resource.RLIMIT_CPU, (deadline, resource.getrlimit(resource.RLIMIT_CPU)[1]))
        done = Folder(path).gatebook(*shlex.split(command))
        sys.stdout.write(json.dumps([done.code, done.out, done.err]) + "\n")
        sys.stdout.flush()


if __name__ == "__main__":
    _main(*sys.argv[1:])
