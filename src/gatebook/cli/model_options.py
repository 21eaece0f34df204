"""The options that choose a model. They come from the command line or the environment, never from a file."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

import click
from click.core import ParameterSource

from gatebook.llm.model import DEFAULT_TIMEOUT, Model

Returned = TypeVar("Returned")

_A_DAY = 86_400
_OPTIONS = (
    click.option(
        "--model",
        metavar="PROTOCOL:NAME",
        envvar="GATEBOOK_MODEL",
        show_envvar=True,
        help="Use this model: `anthropic:NAME`, or `openai:NAME` for any OpenAI-compatible server.",
    ),
    click.option(
        "--model-url",
        metavar="URL",
        envvar="GATEBOOK_MODEL_URL",
        show_envvar=True,
        help="The server of --model, where that is not the provider's own.",
    ),
    click.option(
        "--model-command",
        metavar="COMMAND",
        envvar="GATEBOOK_MODEL_COMMAND",
        show_envvar=True,
        help="Use a shell command that reads a prompt and prints the reply.",
    ),
    click.option(
        "--model-name",
        metavar="NAME",
        envvar="GATEBOOK_MODEL_NAME",
        show_envvar=True,
        help="The name to record for the model behind --model-command.",
    ),
    click.option(
        "--model-timeout",
        type=float,
        default=DEFAULT_TIMEOUT,
        metavar="SECONDS",
        envvar="GATEBOOK_MODEL_TIMEOUT",
        show_envvar=True,
        help=f"How long to wait for one reply. The default is {DEFAULT_TIMEOUT:g}.",
    ),
)


def model_options(command: Callable[..., Returned]) -> Callable[..., Returned]:
    """Adds the options, and hands the command one argument, `model: Model | None`."""

    @functools.wraps(command)
    def with_model(*args: Any, **given: Any) -> Returned:
        names = "model", "model_url", "model_command", "model_name", "model_timeout"
        model = _chosen(*(given.pop(name) for name in names))
        return command(*args, model=model, **given)

    for option in reversed(_OPTIONS):
        with_model = option(with_model)
    return with_model


def _was_typed(name: str) -> bool:
    return click.get_current_context().get_parameter_source(name) is ParameterSource.COMMANDLINE


def _chosen(
    choice: str | None, url: str | None, command: str | None, label: str | None, timeout: float
) -> Model | None:
    if not 0 < timeout <= _A_DAY:
        raise click.UsageError(f"--model-timeout must be above 0 and at most {_A_DAY} seconds.")
    # An unset shell variable must not turn a model's score into an offline one.
    if any(value is not None and not value.strip() for value in (choice, command, url)):
        raise click.UsageError("--model, --model-command and --model-url cannot be empty.")
    if choice and command:
        if _was_typed("model") == _was_typed("model_command"):
            raise click.UsageError(
                "Give --model (GATEBOOK_MODEL) or --model-command (GATEBOOK_MODEL_COMMAND), not both."
            )
        choice, command = (choice, None) if _was_typed("model") else (None, command)
    if _was_typed("model_url") and not choice:
        raise click.UsageError("--model-url needs --model.")
    if _was_typed("model_name") and not command:
        raise click.UsageError("--model-name needs --model-command.")
    if command:
        from gatebook.llm.command import CommandModel

        return CommandModel(command, timeout, label)
    if choice:
        from gatebook.llm.choice import served_model

        return served_model(choice, url, timeout)
    return None
