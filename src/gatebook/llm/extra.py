"""The `models` extra, and how to add it to this very installation."""

import importlib.util
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from gatebook.llm.model import ModelError
from gatebook.wording import shell_word

# Named one by one, since `pip install gatebook[models]` would look for gatebook on PyPI.
REQUIREMENTS = ("anthropic>=2.25", "httpx2>=2.18", "openai>=3.76")


def install_command(requirements: Sequence[str]) -> str:
    if Path(sys.prefix, "pipx_metadata.json").exists():
        installer = ["pipx", "inject", Path(sys.prefix).name]
    elif importlib.util.find_spec("pip"):
        installer = [sys.executable, "-m", "pip", "install"]
    else:
        installer = ["uv", "pip", "install", "--python", sys.executable]
    return " ".join(map(shell_word, [*installer, *requirements]))


@contextmanager
def needing_extra(protocol: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise ModelError(
            f"`--model {protocol}:...` needs gatebook's `models` extra: {error}",
            f"Run `{install_command(REQUIREMENTS)}`, or use --model-command, which needs no extra.",
        ) from None
