"""Times `gatebook audit` beside `git log --numstat` on a ledger of 5,000 commits and 4 MB."""

import json
import random
import subprocess
import sys
import time
from pathlib import Path

LEDGER = "events.jsonl"
COMMITS = 5000


def build(repo: Path) -> None:
    subprocess.run(["git", "init", "--quiet", "--initial-branch=main", repo], check=True)
    noise, content = random.Random(0), bytearray()
    with subprocess.Popen(["git", "fast-import", "--quiet"], cwd=repo, stdin=subprocess.PIPE) as importer:
        assert importer.stdin
        for number in range(COMMITS):
            content += json.dumps({"id": number, "note": noise.randbytes(388).hex()}).encode() + b"\n"
            header = f"commit refs/heads/main\ncommitter A <a@example.com> {number} +0000\ndata 0\n"
            importer.stdin.write(f"{header}M 100644 inline {LEDGER}\ndata {len(content)}\n".encode())
            importer.stdin.write(content)


def seconds(repo: Path, *command: str) -> float:
    start = time.perf_counter()
    subprocess.run(command, cwd=repo, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def main() -> None:
    repo = Path(sys.argv[1])
    if not repo.exists():
        build(repo)
    peer = seconds(repo, "git", "log", "--numstat", "--", LEDGER)
    own = seconds(repo, sys.executable, "-m", "gatebook", "audit", LEDGER)
    print(f"gatebook audit {own:.1f} s, git log --numstat {peer:.1f} s, ratio {own / peer:.2f}")


if __name__ == "__main__":
    main()
