"""`--run-tests` and its companions. Only `check` and `verify` take them, and only from the command line."""

from dataclasses import dataclass

import click

from gatebook.model import Progress
from gatebook.skills import GATE
from gatebook.terminal.options import together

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

    def tools(self, progress: Progress) -> dict[str, object]:
        """Return the runner of tests, for the skills gate."""
        from gatebook.skills.run_tests.prover import Runner

        return {GATE.name: Runner(self.python, self.seconds, progress)}


def consent(run_tests: bool, seconds: float | None, python: str | None) -> Consent | None:
    if not run_tests:
        if seconds is not None or python is not None:
            raise click.UsageError("--test-timeout and --test-python need --run-tests.")
        return None
    if seconds is not None and not 0 < seconds <= _MOST_SECONDS:
        raise click.UsageError(f"--test-timeout must be above 0 and at most {_MOST_SECONDS:g} seconds.")
    from gatebook.skills.run_tests import interpreter

    return Consent(interpreter.find(python), seconds or _DEFAULT_SECONDS)
