"""A judge and a proposer for `judge improve`. What the judge says depends on the rubric that it is given.

Each anchor's worse output has one kind of fault, and the judge sees only the kinds that the rubric names
as `Check KIND.`
"""

import json
import os
import re
import signal
import sys
from dataclasses import dataclass
from pathlib import Path

RUBRIC = "# Rubric\n\nThe directives are listed most important first.\n\nCheck facts.\n"
TRAINING = ["facts"] * 6 + ["units"] * 3 + ["dates"]
HELD_OUT = ["facts"] * 3 + ["units", "dates"]
BLOCK = re.compile(r"^<<<DATA (\w+) ([^\n]*)>>>\n(.*?)\n<<<END \1>>>$", re.DOTALL | re.MULTILINE)


def anchors(training=TRAINING, held_out=HELD_OUT):
    return [
        {
            "id": f"a{number}",
            "input": f"{'Hidden' if is_held else 'Open'} question {number}",
            "better": f"A sound answer to question {number}",
            "worse": f"Answer {number} has faulty {kind}",
            "source": "self",
            "held_out": is_held,
        }
        for number, (kind, is_held) in enumerate(
            [*((kind, False) for kind in training), *((kind, True) for kind in held_out)]
        )
    ]


def blocks(prompt):
    return {label: text for _, label, text in BLOCK.findall(prompt)}


def judge(prompt):
    """Answer as the judge.

    Where it sees no difference it takes the first, unless the rubric says otherwise.
    """
    shown = blocks(prompt)
    rubric = shown["rubric"]
    seen = set(re.findall(r"Check (\w+)\.", rubric)) - set(re.findall(r"Ignore (\w+)\.", rubric))
    low = 0.89 if "Be gentle." in rubric else 0.3
    a, b = (low if shown[f"output {place}"].split()[-1] in seen else 0.9 for place in "AB")
    is_tie = "Tie when equal." in rubric or (
        "Tie when same." in rubric and shown["output A"] == shown["output B"]
    )
    choice = "A" if a > b else "B" if b > a else "tie" if is_tie else "A"
    return {"feedback": f"Looked at {', '.join(sorted(seen))}.", "score_a": a, "score_b": b, "choice": choice}


def learner(prompt):
    """Answer as a proposer that adds a check for a fault that it is shown and that the rubric lacks."""
    rubric = blocks(prompt)["rubric"]
    missing = [kind for kind in re.findall(r"has faulty (\w+)", prompt) if f"Check {kind}." not in rubric]
    return {"rubric": f"{rubric}\nCheck {missing[0]}." if missing else rubric}


def adding(text):
    return lambda prompt: {"rubric": f"{blocks(prompt)['rubric']}\n{text}"}


@dataclass
class Logged:
    """Both models. It logs each answer that it gives, and signals its own process at one call."""

    log: Path
    fatal_call: int = -1
    ending: int = signal.SIGKILL
    name: str = "scripted"

    def complete(self, prompt, schema=None):
        self.fatal_call -= 1
        if self.fatal_call == 0:
            os.kill(os.getpid(), self.ending)
        with self.log.open("a") as log:
            log.write(json.dumps(prompt) + "\n")
        return json.dumps(learner(prompt) if prompt.startswith("You revise") else judge(prompt))


if __name__ == "__main__":
    from gatebook.cli.main import run
    from gatebook.llm import command

    log, fatal_call, ending, *arguments = sys.argv[1:]
    command.CommandModel = lambda *_: Logged(Path(log), int(fatal_call), int(ending))
    sys.exit(run(arguments))
