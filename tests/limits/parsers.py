"""The readers of each format, called directly: a hundred times as many inputs fit in the same time."""

from contextlib import suppress
from fnmatch import fnmatch

from gatebook.formats import frontmatter, jsonl, mentions, outline, yaml
from gatebook.formats.errors import Unreadable
from gatebook.formats.text import decode
from gatebook.intent.evals import parse_eval
from gatebook.intent.spec import parse_spec
from gatebook.judges import registry, rows
from gatebook.judges.calibration_report import read_statements
from gatebook.judges.parity import parse_capture
from gatebook.judges.rubric import check_rubric
from gatebook.judges.target import parse_target
from gatebook.model import CannotCheck
from gatebook.outcomes.claims import ClaimChecker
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
        list(validation.record_faults(scored))


def _page(text):
    outline.read(text)
    list(mentions.mentions(text))
    yaml.load(frontmatter.split(text).frontmatter or "")


_BY_PATTERN = {
    "*.md": _as_text(_page),
    "*.y*ml": _as_text(yaml.load),
    "*/effectiveness.jsonl": _each_row(ClaimChecker(OutcomesSettings(), {}).problems),
    "*/predictions.jsonl": _each_row(validation.read_prediction),
    "*/calibration.jsonl": _each_row(_record),
    "*/anchors.jsonl": rows.read_anchor_set,
    "*/runs.jsonl": rows.read_judgments,
    "*/capture.json": parse_capture,
    "*/registry.yaml": _as_text(registry.parse),
    "*/target.md": _as_text(parse_target),
    "*/evaluator.md": _as_text(lambda text: list(check_rubric(text, "evaluator.md"))),
    "*/report.md": _as_text(lambda text: list(read_statements(text))),
    "*/spec.md": _as_text(lambda text: parse_spec("spec.md", text)),
    "*/evals/*": _as_text(lambda text: parse_eval("ac-1.md", text)),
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
