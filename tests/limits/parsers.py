"""The readers of each format, called directly: a hundred times as many inputs fit in the same time."""

from contextlib import suppress
from fnmatch import fnmatch

from gatebook.formats import frontmatter, jsonl, mentions, outline, yaml
from gatebook.formats.errors import Unreadable
from gatebook.formats.text import decode
from gatebook.intent.reading import evals, spec
from gatebook.judges import anchor_set, captures, registry, report_statements, rows, rubric, target_parts
from gatebook.model import CannotCheck
from gatebook.outcomes.claims import Claims
from gatebook.outcomes.settings import OutcomesSettings
from gatebook.predictions import validation
from gatebook.predictions.inputs import PredictInput, ReflectInput
from gatebook.skills.repairs import repair


def _each_row(read):
    def read_all(data):
        for line in jsonl.lines(data):
            jsonl.lenient(line.text)
            with suppress(Unreadable):
                read(jsonl.strict(line.text))

    return read_all


def _as_text(read):
    return lambda data: read(decode(data))


def _record(row):
    if isinstance(scored := validation.read_record(row), validation.Scored):
        list(validation.faults(scored))


def _page(text):
    outline.read(text)
    list(mentions.mentions(text))
    yaml.load(frontmatter.split(text).frontmatter or "")


_BY_PATTERN = {
    "*.md": _as_text(_page),
    "*.y*ml": _as_text(yaml.load),
    "*/effectiveness.jsonl": _each_row(Claims(OutcomesSettings(), {}).problems),
    "*/predictions.jsonl": _each_row(validation.read_prediction),
    "*/calibration.jsonl": _each_row(_record),
    "*/anchors.jsonl": anchor_set.read,
    "*/runs.jsonl": rows.judgments,
    "*/capture.json": captures.read,
    "*/registry.yaml": _as_text(registry.parse),
    "*/target.md": _as_text(target_parts.read),
    "*/evaluator.md": _as_text(lambda text: list(rubric.findings(text, "evaluator.md"))),
    "*/report.md": _as_text(lambda text: list(report_statements.read(text))),
    "*/spec.md": _as_text(lambda text: spec.read("spec.md", text)),
    "*/evals/*": _as_text(lambda text: evals.read("ac-1.md", text)),
    "*/SKILL.md": lambda data: repair(data, True),
    "predict.json": _each_row(lambda row: PredictInput.read({"taskId": "a"} | row)),
    "reflect.json": _each_row(lambda row: ReflectInput.read({"taskId": "a"} | row)),
}


def of(name):
    return [read for pattern, read in _BY_PATTERN.items() if fnmatch(name, pattern)]


def read(name, data):
    """Raises only what a reader should not."""
    for each in of(name):
        with suppress(Unreadable, CannotCheck):
            each(data)
