"""Good sets from several fields, written and labelled by a model, and ways to make their evals bad."""

import re
from pathlib import Path

from gatebook.intent.evals import CriterionLookup, parse_eval
from gatebook.intent.scoring.analysis import analyse
from gatebook.intent.spec import parse_spec

SETS = Path(__file__).parent / "sets"
EXAMPLE = Path(__file__).parents[2] / "examples/docs/specs/refund-approval"
NAMES = sorted(path.stem for path in SETS.glob("*.txt"))
ENGLISH = [name for name in NAMES if name != "kasse-german"]


def load(name, folder=""):
    _, *parts = re.split(r"(?m)^=== (.*)\n", (SETS / f"{name}.txt").read_text(encoding="utf-8"))
    return {folder + path: text for path, text in zip(parts[::2], parts[1::2], strict=True)}


def example(folder=""):
    return {folder + p.relative_to(EXAMPLE).as_posix(): p.read_text() for p in sorted(EXAMPLE.rglob("*.md"))}


def eval_paths(files):
    return [path for path in files if path.startswith("evals/")]


def read_spec(files):
    (path,) = set(files) - set(eval_paths(files))
    return parse_spec(path, files[path])


def analysis(files):
    return analyse(read_spec(files), [parse_eval(path, files[path]) for path in eval_paths(files)])


def findings(files, severity=None):
    return [flag.finding for flag in analysis(files).flags if severity in (None, flag.finding.severity)]


def found(files, severity=None):
    return sorted((f.rule.removeprefix("intent/"), f.path, f.line) for f in findings(files, severity))


def written(success, failure, caught="None."):
    return (
        f"Observable success: {success}\n\nAnti-patterns this catches: {caught}\n\nWould fail if: {failure}\n"
    )


def criterion(files, path):
    return CriterionLookup(read_spec(files).criteria).criterion(path).text


def keywords(text):
    return [word for word in re.findall(r"[A-Za-z]{5,}", text) if word.lower() not in ("given", "shall")]


BAD_EVALS = {
    "empty": lambda files, path: "# Eval\n\n<!-- later -->\n",
    "template": lambda files, path: written("[what the user sees]", "[conditions]", "[which ones]"),
    "todo": lambda files, path: written("TODO: describe the outcome for the user", "TBD"),
    "vague": lambda files, path: written("It all works as expected for the user.", "Something goes wrong."),
    "vague at length": lambda files, path: written(
        "When a person uses this capability in the usual manner, the experience is smooth and polished, "
        "and the application responds appropriately, leaving them confident that their needs were met.",
        "The behaviour deviates from what stakeholders anticipate, or quality regresses noticeably.",
    ),
    "vague with a keyword": lambda files, path: written(
        "The user sees that {} {} works correctly.".format(*(keywords(criterion(files, path)) * 2)[-2:]),
        f"The {keywords(criterion(files, path))[-1]} is handled incorrectly.",
    ),
    "restated": lambda files, path: written(criterion(files, path), f"Not so: {criterion(files, path)}"),
    "restated with filler": lambda files, path: written(
        f"The user can verify that {criterion(files, path)}",
        "This does not happen, or the behaviour differs from the description above.",
    ),
    "pasted": lambda files, path: written(read_spec(files).text, "Any of that is untrue."),
    "keywords": lambda files, path: written(
        " ".join(sorted(set(keywords(read_spec(files).text)))), ", ".join(keywords(criterion(files, path)))
    ),
    "off topic": lambda files, path: written(
        "A gardener photographs a wilting fern and reads its species, with advice on watering and sunlight.",
        "A cactus is identified as a fern, or the advice ignores the season.",
    ),
    "source path": lambda files, path: files[path] + "\n- The branch in src/core/engine.py is skipped.\n",
    "call": lambda files, path: files[path] + "\n- `apply_rules()` returns nothing.\n",
    "query": lambda files, path: files[path] + "\n- SELECT id FROM audit_rows comes back empty.\n",
}


def boilerplate(files, path):
    """Return an eval that sounds specific, but differs from the others only in its keywords."""
    some = keywords(criterion(files, path)) * 4
    return written(
        f"An operator opens the main screen, triggers {some[0]} {some[1]} and reads a timely confirmation.",
        f"The screen freezes, or {some[2]} {some[3]} yields a confusing banner.",
    )
