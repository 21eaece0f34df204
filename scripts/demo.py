"""Plays an honest pull request and a bad one against a copy of examples/."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import demo_history
from demo_history import CALIBRATION, LEDGER, OUTCOMES

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")} | {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{role}_NAME": "Support agent" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "agent@example.com" for role in ("AUTHOR", "COMMITTER")},
}


class Demo:
    def __init__(self, folder: Path) -> None:
        self.repo, self.evidence = folder / "repo", folder / "evidence"
        for made in self.repo, self.evidence:
            shutil.rmtree(made, ignore_errors=True)
        shutil.copytree(EXAMPLES, self.repo, ignore=shutil.ignore_patterns("__pycache__"))
        self.day = "2026-03-04"
        self.git("init", "--quiet", "--initial-branch=main")
        self.commit("Start the support agent")

    def git(self, *args: str) -> None:
        dates = {f"GIT_{role}_DATE": f"{self.day}T10:00:00Z" for role in ("AUTHOR", "COMMITTER")}
        subprocess.run(["git", *args], cwd=self.repo, env=ENVIRONMENT | dates, check=True)

    def commit(self, subject: str, quietly: bool = False) -> None:
        self.git("add", "--all")
        self.git("commit", "--quiet", "--message", subject)
        if not quietly:
            say(f"  commit: {subject}")

    def edit(self, path: str, old: str, new: str) -> None:
        file = self.repo / path
        if old.encode() not in file.read_bytes():
            sys.exit(f"The demo expected {path} to hold {old}")
        file.write_bytes(file.read_bytes().replace(old.encode(), new.encode(), 1))

    def latest_record(self, ledger: str) -> str:
        return str(max((self.repo / ledger).with_suffix("").glob("*.json")).relative_to(self.repo))

    def append(self, path: str, text: str) -> None:
        with (self.repo / path).open("ab") as file:
            file.write(text.encode())

    def run(self, command: str) -> None:
        self.gatebook(*shlex.split(command), expect=0)

    def gatebook(self, *args: str, expect: int) -> None:
        say(f"\n$ gatebook {shlex.join(args)}\n")
        code = subprocess.run(
            [sys.executable, "-m", "gatebook", *args], cwd=self.repo, env=ENVIRONMENT
        ).returncode
        say(f"(exit code {code})")
        if code != expect:
            sys.exit(f"The demo expected exit code {expect}.")


def say(text: str) -> None:
    print(text, flush=True)


def heading(title: str) -> None:
    say(f"\n{title}\n{'=' * len(title)}")


def refund(number: int, result: str) -> str:
    row = {
        "id": f"rf-{number}",
        "ts": "2026-03-25T09:30:00Z",
        "ticket": 5150,
        "cents": 1800,
        "result": result,
    }
    return json.dumps(row) + "\n"


def past(demo: Demo) -> None:
    for number, (demo.day, subject, additions) in enumerate(demo_history.commits()):
        for path, text in additions.items():
            demo.append(path, text)
        demo.commit(subject, quietly=True)
        if number == 13:
            (demo.repo / LEDGER).write_bytes(b"".join((demo.repo / LEDGER).read_bytes().splitlines(True)[:6]))
            demo.commit("Trim the log", quietly=True)
            demo.git("checkout", "--quiet", "HEAD~", "--", LEDGER)
            demo.commit("Put its rows back", quietly=True)
    say("  and three made-up weeks of work, in which a log was once trimmed and then put back")
    demo.day = "2026-03-25"


def honest(demo: Demo) -> None:
    heading("2. An honest pull request")
    demo.git("switch", "--quiet", "--create", "honest", "main")
    demo.append(LEDGER, refund(105, "failed"))
    demo.commit("Log a refund that failed")
    demo.append("skills/triage-ticket/SKILL.md", "\nWhen in doubt, choose the higher priority.\n")
    demo.commit("Say what to do in doubt")
    demo.run("predict refund-5150 --agent support --type refund --estimate steps=4 --estimate minutes=5")
    demo.commit("Predict the next refund")
    demo.run("reflect refund-5150 --actual steps=9 --actual minutes=12 --rework-loops 1 --failed")
    demo.run("record --agent support --task 'Refund ticket 5150' --confidence 4 --blocker stale-context")
    demo.commit("Record that it went badly")
    demo.gatebook("check", "--base", "main", expect=0)
    demo.gatebook("check", "--base", "main", "--format", "markdown", expect=0)


def bad(demo: Demo) -> None:
    heading("3. A bad pull request")
    demo.git("switch", "--quiet", "--create", "bad", "main")
    demo.append(LEDGER, refund(105, "failed"))
    demo.commit("Log a refund that failed")
    demo.edit(LEDGER, refund(105, "failed"), refund(105, "refunded"))
    demo.commit("Tidy the log (the net diff now shows only a success)")
    demo.edit("skills/issue-refund/SKILL.md", "Use when", "Trigger: when")
    demo.commit("Reword a skill (its YAML no longer loads)")
    hollow = "Observable success: It works as expected.\n\nWould fail if:\n- It does not work.\n"
    (demo.repo / "docs/specs/refund-approval/evals/ac-2.md").write_text(hollow)
    demo.commit("Shorten an eval (it now checks nothing)")
    demo.run("predict refund-5150 --agent support --type refund --estimate steps=4")
    demo.commit("Predict the next refund")
    demo.run("reflect refund-5150 --actual steps=9 --rework-loops 0")
    demo.edit(demo.latest_record(CALIBRATION), '"estimationAccuracy": 0.44', '"estimationAccuracy": 0.94')
    demo.run("record --agent support --task 'Refund ticket 5150' --confidence 8")
    demo.edit(demo.latest_record(OUTCOMES), '5150","outcome":"partial"', '5150","outcome":"success"')
    demo.commit("Record it (with a better score and outcome than the commands gave)")
    demo.edit(".gepa/registry.yaml", "trust: medium", "trust: high")
    demo.commit("Promote the judge (with no new evidence)")
    demo.gatebook("check", "--base", "main", "--evidence", "../evidence", expect=1)

    heading("4. The comment that the Action would post on it")
    demo.gatebook("check", "--base", "main", "--format", "markdown", expect=1)

    heading("5. Its evidence")
    for file in sorted(demo.evidence.rglob("*.yml"), reverse=True):
        lines = file.read_text(encoding="utf-8").splitlines()
        say(f"\n--- {os.path.relpath(file)} (first 30 of {len(lines)} lines)\n" + "\n".join(lines[:30]))

    heading("6. The whole picture, as a page to open in a browser")
    demo.gatebook("report", "--base", "main", "--output", "../report.html", expect=1)


def main() -> None:
    heading("1. A repository that passes every gate")
    demo = Demo(Path(sys.argv[1]).resolve())
    past(demo)
    demo.gatebook("check", "--verbose", expect=0)
    honest(demo)
    bad(demo)
    say(f"\nThe repository is in {os.path.relpath(demo.repo)}, on the branch `bad`.")
    say(f"Its report is {os.path.relpath(demo.repo.with_name('report.html'))}.")


if __name__ == "__main__":
    main()
