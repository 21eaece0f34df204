"""The rows of the prediction, calibration and reflection ledgers. Extra fields are allowed in each."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Self
from unicodedata import normalize

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from gatebook.formats.values import Count, Moment, Text, ValueReader, between, number, refusal, text
from gatebook.predictions.quantities import Side, key_of, quantity_of

_AMOUNT = between(0)
# Exact sums slow down with each further fraction.
MAX_QUANTITIES = 100


def task_id(value: object) -> str:
    """Some trackers number their tasks: `7` and `"7"` are one task."""
    return str(value) if type(value) is int else normalize("NFC", text(value))


def _confidence(value: object) -> str | float:
    return value.strip() if isinstance(value, str) else number(value)


def _listed(value: object) -> object:
    return [] if value is None else [value] if isinstance(value, str) else value


TaskId = Annotated[str, ValueReader(task_id, {"type": ["string", "integer"], "pattern": r"\S"})]
Share = Annotated[float, between(0, 1)]
Confidence = Annotated[str | float, ValueReader(_confidence, {"type": ["string", "number"]})]
Texts = Annotated[list[str], BeforeValidator(_listed, json_schema_input_type=list[str] | str | None)]


class _Row(BaseModel):
    model_config = ConfigDict(extra="allow", frozen=True, alias_generator=to_camel, defer_build=True)


class _Measured(_Row):
    side: ClassVar[Side]

    @model_validator(mode="before")
    @classmethod
    def _read_amounts(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        read: dict[str, object] = {}
        for key, value in given.items():
            if (name := quantity_of(cls.side, key)) is None:
                read[key] = value
            elif value is not None:
                try:
                    amount = _AMOUNT.read(value)
                except ValueError as error:
                    raise refusal(f"has `{key}`, which {error}") from None
                if read.setdefault(key_of(cls.side, name), amount) != amount:
                    raise refusal(f"gives `{name}` twice, with different values")
        if sum(bool(quantity_of(cls.side, key)) for key in read) > MAX_QUANTITIES:
            raise ValueError(f"has more than {MAX_QUANTITIES} quantities")
        return read

    @property
    def quantities(self) -> dict[str, float]:
        """By name, as in `{"tokens": 5000}`."""
        extra = self.model_extra or {}
        return {name: amount for key, amount in extra.items() if (name := quantity_of(self.side, key))}


def _amounts(pattern: str) -> ConfigDict:
    amount = {**_AMOUNT.schema, "type": ["number", "string", "null"]}
    return ConfigDict(json_schema_extra={"patternProperties": {pattern: dict(amount)}})


class Predictions(_Measured):
    """What was expected. Each `estimatedX` is a number that is not negative."""

    model_config = _amounts("^estimated(?!Outcome$|Blockers$)[A-Z0-9]")
    side: ClassVar[Side] = "estimated"

    predicted_outcome: str | None = Field(None, description="What the task should bring about.")
    predicted_blockers: Texts = Field([], description="What may get in the way.")
    confidence: Confidence | None = Field(None, description="How sure the planner is, such as `Medium`.")


class Actuals(_Measured):
    """What happened. Each `actualX` is a number that is not negative."""

    model_config = _amounts("^actual(?!Outcome$|Blockers$)[A-Z0-9]")
    side: ClassVar[Side] = "actual"

    actual_outcome: str | None = Field(None, description="What the task brought about.")
    actual_blockers: Texts = Field([], description="What got in the way.")
    rework_loops: Count = Field(description="How often work had to be done again.")
    failed: bool = Field(False, description="Whether the task failed.")


class Scores(_Row):
    """Each from 0 to 1, rounded half up to two places."""

    estimation_accuracy: Share
    prediction_quality: Share | None = Field(None, description="Self-reported.")
    decision_quality: Share
    overall: Share


class _OfTask(_Row):
    task_id: TaskId = Field(description="Names the task. It has one prediction and one record.")
    task_type: Text = Field(description="The kind of work, such as `implementation`.")
    agent_type: Text = Field(description="The agent that does the work.")


class PredictionRow(_OfTask):
    """A row of `.gatebook/predictions.jsonl`."""

    predicted_at: Moment | None = Field(None, description="For readers. The proof of order comes from git.")
    predictions: Predictions

    @model_validator(mode="after")
    def _estimates_something(self) -> Self:
        if not self.predictions.quantities:
            raise ValueError("`predictions` holds no estimate, such as `estimatedFiles`")
        return self


class CalibrationRecord(_OfTask):
    """A row of `.gatebook/calibration.jsonl`."""

    completed_at: Moment
    predictions: Predictions = Field(description="A copy of the task's prediction.")
    actuals: Actuals
    scores: Scores
    flags: Texts = Field([], description="Any of `high-miss`, `estimation-miss` and `excessive-rework`.")
    notes: str | None = None

    @property
    def pairs(self) -> dict[str, tuple[float, float]]:
        """Predicted and actual, for each quantity that has both."""
        return paired(self.predictions, self.actuals)


class ReflectionRequest(_Row):
    """A row of `.gatebook/reflections.jsonl`: a task that missed by enough to be looked into."""

    id: Text
    trigger: Text = "calibration-miss"
    priority: Text = "low"
    context: Text = Field(description="What to look into.")
    task_id: TaskId | None = None


def paired(predictions: Predictions, actuals: Actuals) -> dict[str, tuple[float, float]]:
    measured = actuals.quantities
    return {name: (p, measured[name]) for name, p in predictions.quantities.items() if name in measured}
