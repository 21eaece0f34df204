"""Lines in and out, for a person who is writing evals."""

import shutil
import sys
import textwrap
from contextlib import suppress

from gatebook.intent.authoring.dialogue import InputEnded
from gatebook.render.printable import log_safe, printable
from gatebook.render.text import View
from gatebook.terminal import console

BOLD, DIM, RED, GREEN = "1", "2", "1;31", "1;32"
QUOTE = "  │ "
_WIDEST = 100


class Terminal:
    def __init__(self, view: View) -> None:
        self.view = view
        self.is_live = bool(sys.stdin and sys.stdin.isatty())
        if self.is_live:
            # Importing it gives `input` its arrow keys. Windows has them without it.
            with suppress(ImportError):
                import readline  # noqa: F401

    @property
    def width(self) -> int:
        return max(min(shutil.get_terminal_size((_WIDEST, 24)).columns - 1, _WIDEST), 20)

    def say(self, text: str = "", style: str = "", indent: str = "") -> None:
        for line in text.expandtabs(4).split("\n"):
            safe = printable(line)
            hanging = indent + " " * (len(safe) - len(safe.lstrip(" -")))
            pieces = textwrap.wrap(
                safe,
                self.width if sys.stdout.isatty() else sys.maxsize,
                initial_indent=indent,
                subsequent_indent=hanging,
                break_long_words=False,
                break_on_hyphens=False,
            )
            shown = log_safe("\n".join(pieces or [indent.rstrip()]))
            console.say((self.view.paint(shown, style) if style else shown) + "\n")

    def verbatim(self, text: str) -> None:
        """Not wrapped, so that it can be copied."""
        console.say(log_safe("\n".join(map(printable, text.split("\n")))) + "\n")

    def heading(self, text: str) -> None:
        self.say()
        self.say(f"── {text} ".ljust(self.width, "─"), BOLD)

    def ask(self, prompt: str) -> str:
        if not sys.stdin:
            raise InputEnded
        try:
            answer = input(prompt)
        except EOFError:
            self.say()
            raise InputEnded from None
        except UnicodeDecodeError:
            self.say("That was not UTF-8 text. Please type it again.")
            return self.ask(prompt)
        answer = answer.encode(errors="replace").decode().strip("\ufeff \t\r")
        if not self.is_live:
            self.say(answer)
        return answer
