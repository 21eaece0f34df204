"""Output that has to survive Windows' code pages and shells."""

import os
import shutil
import subprocess
import sys

import pytest

from gatebook.wording import shell_word
from tests.support.adopting import grow, init, listed

NAMES = [
    "logs/a.jsonl",
    "my logs/it's.jsonl",
    "a&b;(c)",
    "a,b",
    "@a",
    "a>=1",
    "~",
    "#a*",
    "翻訳 1",
    r"C:\a b",
]
EXPANDING = ["$HOME", "`id`", "a!b", "a“b"]


@pytest.mark.parametrize(("stream", "path"), [("stdout", "skills"), ("stderr", "翻訳")])
def test_a_pipe_gets_utf8_under_any_code_page(repo, stream, path):
    repo.write({"skills/翻訳/SKILL.md": "no frontmatter\n"})
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    run = subprocess.run(["gatebook", "check", path], cwd=repo.path, env=environment, capture_output=True)
    assert "翻訳" in getattr(run, stream).decode()


@pytest.mark.parametrize("shell", ["sh", "pwsh"])
def test_a_shell_reads_each_word_back(shell):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    words = [sys.executable, "-c", "import sys; print(*sys.argv[1:], sep=chr(10))", *NAMES, *EXPANDING]
    command = " ".join(map(shell_word, words))
    run = subprocess.run([shell, "-c", command], capture_output=True, encoding="utf-8")
    assert run.stdout.splitlines() == NAMES + EXPANDING


def test_words_get_the_only_quotes_that_cmd_knows():
    assert [shell_word(name) for name in NAMES] == [NAMES[0], *(f'"{name}"' for name in NAMES[1:])]


def test_init_prints_a_command_for_any_shell(repo):
    repo.commit({".gatebook.yml": ""})
    grow(repo, "my logs/a.jsonl")
    assert listed(init(repo), "proposed ledgers") == ['gatebook init --ledger "my logs/a.jsonl"']
