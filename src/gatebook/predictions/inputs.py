"""What `predict` and `reflect` are told, whether by options, as JSON or from Python."""

from collections.abc import Mapping
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator
from pydantic.alias_generators import to_camel

from gatebook.formats.values import Count, Text, problems
from gatebook.model import CannotCheck
from gatebook.predictions.amounts import Amounts
from gatebook.predictions.rows import Confidence, Share, TaskId, Texts


class Input(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, alias_generator=to_camel, populate_by_name=True, defer_build=True
    )

    task_id: TaskId = Field(description="Names the task. It has one prediction and one record.")

    @classmethod
    def read(cls, given: Mapping[str, object]) -> Self:
        """As `model_validate`, but raises CannotCheck."""
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            fields = ", ".join(map(to_camel, cls.model_fields))
            cure = f"Correct it, and try again. The fields are {fields}."
            raise CannotCheck("; ".join(problems(error)), cure) from None


class PredictInput(Input):
    """The input of `gatebook predict`."""

    agent_type: Text = Field(description="The agent that will do the work.")
    task_type: Text = Field(description="The kind of work, such as `implementation`.")
    estimates: Amounts = Field(description="The expected amount of each quantity. At least one.")
    outcome: str | None = Field(None, description="What the task should bring about.")
    blockers: Texts = Field([], description="What may get in the way.")
    confidence: Confidence | None = Field(None, description="How sure the planner is, such as `Medium`.")

    @field_validator("estimates")
    @classmethod
    def _holds_one(cls, estimates: dict[str, float]) -> dict[str, float]:
        if not estimates:
            raise ValueError("needs at least one quantity")
        return estimates


class ReflectInput(Input):
    """The input of `gatebook reflect`."""

    actuals: Amounts = Field({}, description="The measured amount of each quantity.")
    measure_files: bool = Field(False, description="Count `files` in git, from the prediction's commit on.")
    rework_loops: Count = Field(description="How often work had to be done again.")
    prediction_quality: Share | None = Field(None, description="How well the outcome was foreseen.")
    outcome: str | None = Field(None, description="What the task brought about.")
    blockers: Texts = Field([], description="What got in the way.")
    failed: bool = Field(False, description="Whether the task failed.")
    notes: str | None = Field(None, description="What the next planner should know.")
