"""The scores of each half of the intent benchmark. docs/intent.md#accuracy has the method."""

import json
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

HERE = Path(__file__).parent
SPECS = "docs/specs"
_NO_SUBSTANCE = ("vague-eval", "weak-outcome", "restated-criterion", "pasted-spec", "keyword-list")
# For each kind of fault, the rules that tell the author what is really wrong.
RULES = {
    "anti-pattern-missed": ("uncaught-anti-pattern",),
    "duplicate": ("copied-eval",),
    "internals": ("internals",),
    "journey-gap": ("journey-gap",),
    "missing-eval": ("missing-eval",),
    "no-failure": ("no-failure",),
    "off-topic": ("off-topic",),
    "placeholder": ("placeholder", "empty-eval"),
    "restates-criterion": _NO_SUBSTANCE,
    "pasted-spec": _NO_SUBSTANCE,
    "vague": _NO_SUBSTANCE,
    "wrong-outcome": ("wrong-outcome", "off-topic"),
}


@dataclass(frozen=True)
class Scored:
    name: str
    # None for a good set.
    fault: dict[str, Any] | None
    findings: list[dict[str, Any]]

    def has(self, severity: str) -> bool:
        return any(finding["severity"] == severity for finding in self.findings)

    def caught_by(self, *severities: str) -> bool:
        """Return whether a rule of the fault's kind reported it on its own file and line."""
        if not self.fault:
            return False
        place = (f"{SPECS}/{self.name}/{self.fault['file']}", self.fault["line"])
        return any(
            finding["severity"] in severities
            and (finding["path"], finding["line"]) == place
            and finding["rule"].removeprefix("intent/") in RULES[self.fault["kind"]]
            for finding in self.findings
        )


def read_fault(folder: Path) -> dict[str, Any] | None:
    path = folder / "label.yml"
    label = yaml.safe_load(path.read_text(encoding="utf-8")) if path.is_file() else None
    if not isinstance(label, dict) or label.get("label") not in ("good", "bad"):
        sys.exit(f"{path}: write `label: good` or `label: bad`")
    if label["label"] == "good":
        return None
    fault = label.get("fault")
    if not isinstance(fault, dict) or fault.get("kind") not in RULES:
        sys.exit(f"{path}: give `fault` a `kind`, one of {', '.join(RULES)}")
    file = folder / str(fault.get("file"))
    lines = file.read_text(encoding="utf-8").splitlines() if file.is_file() else []
    if fault.get("line") not in range(1, len(lines) + 1):
        sys.exit(f"{path}: give `fault` a `file` and a `line` that exist")
    return fault


def score(half: Path) -> list[Scored]:
    """Run the real command, with default settings, on a repository that holds the half."""
    faults = {folder.name: read_fault(folder) for folder in sorted(half.iterdir()) if folder.is_dir()}
    with tempfile.TemporaryDirectory() as repo:
        shutil.copytree(half, Path(repo, SPECS), ignore=shutil.ignore_patterns("label.yml"))
        subprocess.run(["git", "init", "--quiet", repo], check=True)
        command = [sys.executable, "-m", "gatebook", "check", "--only", "intent", "--format", "json"]
        run = subprocess.run(command, cwd=repo, capture_output=True, encoding="utf-8", check=False)
    if run.returncode not in (0, 1) or not run.stdout:
        sys.exit(run.stderr)
    found = {Path(each["subject"]).name: each["findings"] for each in json.loads(run.stdout)["results"]}
    if unscored := faults.keys() - found.keys():
        sys.exit(f"{half}: no spec with evals in {', '.join(sorted(unscored))}")
    return [Scored(name, fault, found[name]) for name, fault in faults.items()]


def halves() -> list[Path]:
    return sorted({label.parents[1] for label in HERE.glob("*/*/label.yml")})


def show(what: str, some: list[Scored], every: list[Scored]) -> None:
    share = f" ({len(some) / len(every):.0%})" if every else ""
    print(f"  {what}: {len(some)} of {len(every)}{share}", *(each.name for each in some))


def main() -> None:
    for half in halves():
        sets = score(half)
        good, bad = [s for s in sets if not s.fault], [s for s in sets if s.fault]
        print(f"{half.name} ({len(sets)} sets, model-labelled)")
        show("good, falsely blocked", [s for s in good if s.has("error")], good)
        show(
            "good, passed with a warning", [s for s in good if s.has("warning") and not s.has("error")], good
        )
        show(
            "bad, blocked or warned on the right line",
            [s for s in bad if s.caught_by("error", "warning")],
            bad,
        )
        show("bad, blocked on the right line", [s for s in bad if s.caught_by("error")], bad)
        show("bad, missed", [s for s in bad if not s.caught_by("error", "warning")], bad)


if __name__ == "__main__":
    main()
