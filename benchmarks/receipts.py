"""Times `gatebook run -- true` on a branch that changes 50 files, beside the most that it may add."""

import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.timing import GATEBOOK, Comparison, compare, seconds

RUNS = 11
CHANGED = 50
ALLOWED_SECONDS = 0.3


def comparisons(scratch: Path) -> Iterator[Comparison]:
    for count in 1_000, 100_000:
        repo = _branch(scratch / str(count), count)
        own = partial(seconds, repo, *GATEBOOK, "run", "--", "true")
        yield compare(f"`run -- true`, {count:,} files", own, partial(_allowance, repo), 1.0, RUNS)
        assert any((repo / ".git" / "gatebook.receipts").iterdir())


def _allowance(repo: Path) -> float:
    return max(ALLOWED_SECONDS, 2 * seconds(repo, "git", "status", prints="modified"))


def _branch(repo: Path, count: int) -> Path:
    def git(*arguments: str) -> None:
        settings = "-c", "user.name=A", "-c", "user.email=a@example.com", "-c", "gc.auto=0"
        subprocess.run(["git", *settings, *arguments], cwd=repo, check=True)

    files = [repo / f"package{n // 400}" / f"module{n // 20}" / f"file{n}.py" for n in range(count)]
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("value = 1\n" * 100)
    git("init", "--quiet", "--initial-branch=main")
    git("add", "--all")
    git("commit", "--quiet", "--message=Start")
    git("switch", "--quiet", "--create", "topic")
    for file in files[:: count // CHANGED]:
        file.write_text("value = 2\n" * 100)
    (repo / "new.py").write_text("value = 3\n")
    return repo
