"""Times `gatebook hook` on a copy of the examples, beside a Python that only loads the usual libraries."""

import shutil
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.timing import Comparison, cold_seconds, compare, seconds

RUNS = 21
EXAMPLES = Path(__file__).parent.parent / "examples"
# It has Python logic and contract tests.
SKILL = "skills/issue-refund"
PEER = """
import pygit2, click, yaml, pydantic
class Model(pydantic.BaseModel):
    name: str
print(Model(name="built"))
"""


def comparisons(repo: Path, peers: Path) -> Iterator[Comparison]:
    def git(*arguments: str) -> None:
        author = "-c", "user.name=A", "-c", "user.email=a@example.com"
        subprocess.run(["git", *author, *arguments], cwd=repo, check=True)

    shutil.copytree(EXAMPLES, repo, ignore=shutil.ignore_patterns("__pycache__"))
    git("init", "--quiet")
    git("add", "--", ".", f":!{SKILL}")
    git("commit", "--quiet", "--message=Start")
    (repo / "notes.txt").write_text("No gate looks at this.\n")
    peer = partial(seconds, repo, str(peers / "python"), "-c", PEER, prints="built")
    for work, path, prints, bar in (
        ("`hook`, a commit that touches no subject", "notes.txt", "Nothing to check: the staged", 0.8),
        ("`hook`, a commit that adds one skill", SKILL, "Passed: 1 subject checked", 1.5),
    ):
        git("add", path)
        yield compare(work, partial(cold_seconds, repo, "hook", prints=prints), peer, bar, RUNS)
        git("reset", "--quiet")
