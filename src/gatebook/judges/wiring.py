"""`config.yaml`: its metric sends the judge to the rubric and the surfaces, and holds no rubric itself."""

import re
from collections.abc import Iterator

from gatebook.formats import yaml
from gatebook.formats.errors import Unreadable
from gatebook.formats.sections import value_at
from gatebook.formats.text import quoted
from gatebook.judges import rules
from gatebook.judges.layout import Layout
from gatebook.model import Finding, Severity

_PROMPT = "metric", "subagent", "prompt"
_RENDERED = "{outputs}", "{gold}"
_TOKEN = re.compile(r"\{ ?(?!\d+ ?\})[\w./-]*\w/? ?\}")
_RUBRIC_KEYS = "rubric", "criteria", "evaluator"
_PATH = re.compile(r"[^\s\"'`(),;:=\[\]*]+")
_WEIGHED_ITEM = re.compile(
    r"^ {0,12}(?:[-*+]|\d+[.)]|#++|\|)(?![^\n]{0,4}\"?(?:score|feedback)\b)[^\n]{0,300}?"
    r"(?:\(\+?0?\.\d+\)|\bweight\W{1,3}\d|\d ?(?:%|points?\b|pts\b)|[:|] ?0?\.\d+ ?\|? ?$)",
    re.MULTILINE | re.IGNORECASE,
)
_SCORE_IF = re.compile(r"(?<![\w.])(1(?:\.0+)?|0|0?\.\d+) (?:if|when)\b", re.IGNORECASE)
_RUN_OF_WORDS = 6
# A prompt and a rubric may well share the sentence that asks for JSON.
_MOST_SHARED_RUNS = 30


def findings(text: str, layout: Layout, rubric: str) -> Iterator[Finding]:
    path = layout.config
    try:
        document = yaml.load(text)
    except Unreadable as error:
        yield rules.NOT_WIRED.finding(path, error.line, error.message, hint=error.hint, key="syntax")
        return
    for keys in ((*_PROMPT[:depth], key) for depth in range(len(_PROMPT)) for key in _RUBRIC_KEYS):
        if _is_rubric(value_at(document.value, keys), keys):
            name = ".".join(keys)
            yield rules.INLINED.finding(path, document.line(*keys), f"`{name}` holds a rubric", key=name)
    mode, prompt = value_at(document.value, ("metric", "mode")), value_at(document.value, _PROMPT)
    line = document.line(*_PROMPT)
    if not isinstance(prompt, str):
        yield rules.NOT_WIRED.finding(path, line, "there is no `metric.subagent.prompt`", key="prompt")
        return
    if not isinstance(mode, str) or mode.strip().lower() != "subagent":
        message = "`metric.mode` is not `subagent`, so the judge is never asked"
        yield rules.NOT_WIRED.finding(path, document.line("metric", "mode"), message, key="mode")
    yield from _of_prompt(prompt, line, layout, rubric)


def _of_prompt(prompt: str, line: int, layout: Layout, rubric: str) -> Iterator[Finding]:
    path = layout.config
    for own, name in (layout.rubric, "evaluator.md"), (layout.surfaces, "surfaces/"):
        if not _names(prompt, own, name):
            message, hint = (
                f"the prompt does not name this judge's `{name}`",
                f"Write `{layout.folder}/{name}` in it.",
            )
            yield rules.NOT_WIRED.finding(path, line, message, hint=hint, key=name)
    if "{outputs}" not in prompt:
        message, hint = "the prompt has no `{outputs}`", "Add it: it becomes the path of what is judged."
        yield rules.NOT_WIRED.finding(
            path, line, message, hint=hint, key="outputs", severity=Severity.WARNING
        )
    for token in dict.fromkeys(_TOKEN.findall(prompt)):
        if token not in _RENDERED:
            message = f"the prompt holds {quoted(token)}, but only `{{outputs}}` and `{{gold}}` are filled in"
            yield rules.UNKNOWN_TOKEN.finding(path, line, message, key=token)
    theirs = _runs_of_words(rubric)
    shared = len(theirs & _runs_of_words(prompt))
    if shared > min(_MOST_SHARED_RUNS, len(theirs) / 2):
        yield rules.INLINED.finding(path, line, "the prompt repeats the text of evaluator.md", key="prompt")
    elif len(_WEIGHED_ITEM.findall(prompt)) > 1 or _awards_partial_credit(prompt):
        yield rules.INLINED.finding(path, line, "the prompt lists scored criteria of its own", key="prompt")


def _awards_partial_credit(prompt: str) -> bool:
    """To say what 0 and 1 mean only explains the scale."""
    scores = set(map(float, _SCORE_IF.findall(prompt)))
    return len(scores) > 1 and not scores <= {0, 1}


def _is_rubric(value: object, keys: tuple[str, ...]) -> bool:
    """A path is no rubric, and neither are the settings of an `evaluator`."""
    if isinstance(value, str):
        return " " in value.strip() and not value.strip().endswith(".md")
    return keys[-1] != "evaluator" and isinstance(value, list | dict) and len(value) > 1


def _names(prompt: str, own: str, name: str) -> bool:
    """The whole path, or an end of it. Another judge's path will not do."""
    prompt = prompt.replace("\\", "/")
    if re.search(rf"{re.escape(own)}(?![\w-]|\.\w)", prompt):
        return True
    for mention in _PATH.findall(prompt):
        start, found, rest = mention.partition(name)
        is_whole = name.endswith("/") or not rest.strip(".")
        if found and is_whole and f"/{own}".endswith(f"/{start.removeprefix('./')}{name.rstrip('/')}"):
            return True
    return False


def _runs_of_words(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", text.casefold())
    return set(zip(*(words[start:] for start in range(_RUN_OF_WORDS)), strict=False))
