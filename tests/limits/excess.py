"""Each way for a file to be over a limit, and the words by which a refusal names that limit."""

import os
from collections.abc import Callable
from typing import NamedTuple

from tests.limits.capped import MIB

_DEEP = "[" * 200 + "]" * 200
_ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9))


class Excess(NamedTuple):
    name: str
    named: str
    # From the file's text to the text over the limit. Without one, the file gets this size.
    change: Callable[[str], str] | None = None
    # More than the cap on memory, so that to read the file is to fail.
    size: int = 420 * MIB

    def apply(self, repo, path):
        if self.change:
            repo.write({path: self.change(repo.read(path))})
        else:
            os.truncate(repo.path / path, self.size)  # sparse, so it costs nothing


def _with_fields(fields):
    return lambda text: (
        text.replace("---\n", f"---\n{fields}", 1) if text.startswith("---") else fields + text
    )


def _with_key(value):
    return lambda text: text.replace("{", f'{{"more": {value}, ', 1)


def _with_row(value):
    return lambda text: text + _with_key(value)(text.splitlines()[-1]) + "\n"


DOCUMENT = [Excess("size", "8 MiB")]
YAML = [
    *DOCUMENT,
    Excess("nesting", "200 deep", _with_fields(f"more: {_DEEP}\n")),
    Excess("aliases", "10,000", _with_fields(_ALIASES)),
]
JSON = [*DOCUMENT, Excess("nesting", "200 deep", _with_key(_DEEP))]
INPUT = [Excess("size", "4 MiB"), JSON[1]]
LEDGER = [
    Excess("size", "512 MiB", size=513 * MIB),
    Excess("row", "4 MiB", _with_row(f'"{"x" * 4 * MIB}"')),
    Excess("nesting", "200 deep", _with_row(_DEEP)),
]
