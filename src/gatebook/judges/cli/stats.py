"""`gatebook judge stats`"""

import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import click

from gatebook.formats import text
from gatebook.formats.errors import MAX_LEDGER_BYTES, Unreadable
from gatebook.judges import figures, rows
from gatebook.judges.stats import measure
from gatebook.model import CannotCheck
from gatebook.terminal import console

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.option("--anchors", "anchors_file", required=True, type=_FILE, help="The pairs, as in anchors.jsonl.")
@click.option("--runs", "runs_file", required=True, type=_FILE, help="The judgments, as in runs.jsonl.")
@console.format_option
def stats(anchors_file: Path, runs_file: Path, format_name: str) -> None:
    """Measure any judge from its recorded judgments.

    Every row counts, whichever rubric it was made with. The gate counts only the fresh ones.

    \b
    Example:
      gatebook judge stats --anchors anchors.jsonl --runs runs.jsonl --format json
    """
    anchors, judgments = _read(anchors_file, rows.anchors), _read(runs_file, rows.judgments)
    measured = measure(anchors, judgments)
    console.say(
        json.dumps(asdict(measured), indent=2) + "\n" if format_name == "json" else figures.text(measured)
    )
    if strangers := len({each.anchor for each in judgments} - {anchor.id for anchor in anchors}):
        cause = f"warning: {anchors_file} lacks {strangers:,} of the anchors that {runs_file} judges"
        console.complain(cause, "They are counted all the same. See that the two files belong together.")
    if (setups := len({each.setup for each in judgments})) > 1:
        cause = f"warning: {runs_file} mixes {setups:,} combinations of rubric, anchors and model"
        console.complain(cause, "`gatebook check --only judges --verbose` measures the present one alone.")


def _read(path: Path, parse: Callable[[bytes], rows.Rows[rows.Row]]) -> list[rows.Row]:
    try:
        found = parse(text.read(path, MAX_LEDGER_BYTES))
    except Unreadable as error:
        raise CannotCheck(f"{path}: {error.message}", error.hint) from None
    except OSError as error:
        raise CannotCheck(f"cannot read {path}: {error.strerror}", "Make it readable.") from None
    if found.bad:
        line, message, hint = found.bad[0]
        others = f" ({len(found.bad):,} lines are bad in all)" if len(found.bad) > 1 else ""
        raise CannotCheck(f"{path}:{line.number}: {message}{others}", hint)
    return list(found)
