"""`--run-tests` and its companions. Only `check` and `verify` take them, and only from the command line."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import click

from gatebook.cli.options import together

if TYPE_CHECKING:
    from gatebook.gates.base import Progress
    from gatebook.gates.skills.proof import Prover

_DEFAULT_SECONDS, _MOST_SECONDS = 30.0, 86_400.0

options = together(
    click.option(
        "--run-tests",
        is_flag=True,
        help="Run the skills' contract tests. This runs the repository's code, and is no sandbox.",
    ),
    click.option(
        "--test-timeout",
        type=float,
        metavar="SECONDS",
        help=f"The limit for one run of a test file.  [default: {_DEFAULT_SECONDS:g}]",
    ),
    click.option("--test-python", metavar="PATH", help="The Python for the tests.  [default: gatebook's]"),
)


@dataclass(frozen=True)
class Consent:
    """The user's word that the repository's code may run, and how."""

    python: str
    seconds: float

    def prover(self, progress: "Progress") -> "Prover":
        from gatebook.trials.prover import Runner

        return Runner(self.python, self.seconds, progress)


def consent(run_tests: bool, seconds: float | None, python: str | None) -> Consent | None:
    if not run_tests:
        if seconds is not None or python is not None:
            raise click.UsageError("--test-timeout and --test-python need --run-tests.")
        return None
    if seconds is not None and not 0 < seconds <= _MOST_SECONDS:
        raise click.UsageError(f"--test-timeout must be above 0 and at most {_MOST_SECONDS:g} seconds.")
    from gatebook.trials import interpreter

    return Consent(interpreter.find(python), seconds or _DEFAULT_SECONDS)
