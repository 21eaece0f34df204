"""The quick reader of the policy gives pydantic's result or none, and a common commit loads little."""

import dataclasses
import shutil
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gatebook.gates import GATES
from gatebook.policy import full, plain
from scripts.generate import ROOT

WORDS = "", " ", "0.5", "off", "error", "sep2640", "required", "none", "low", "a/*.jsonl", "../a", "\ud800"
NUMBERS = 0, 1, -1, 7, 11, 10**400, 0.3, 0.9, 1.0, 7.5, 1e-7, float("nan"), float("inf")
SCALARS = st.sampled_from([None, True, False, *WORDS, *NUMBERS])
VALUES = SCALARS | st.lists(SCALARS, max_size=2) | st.dictionaries(SCALARS, SCALARS, max_size=1)


def places(shape, wrap=lambda value: value):
    """For each key of the policy, a way to set it alone."""
    for field in dataclasses.fields(shape):
        yield (put := lambda value, name=field.name: wrap({name: value}))
        if dataclasses.is_dataclass(field.type):
            yield from places(field.type, put)
        elif field.name == "ledgers":
            yield from places(field.type.__args__[0], lambda entry, put=put: put([{"path": "a"} | entry]))


@settings(max_examples=150)
@given(VALUES)
def test_both_readers_agree_on_every_key(value):
    for data in (put(value) for put in places(GATES.shape)):
        if quick := plain.settings(data, GATES.shape):
            assert repr(quick) == repr(full.settings(data, lambda keys: ("policy", 1), GATES.shape))


def test_every_default_is_plain():
    def written(value):
        if isinstance(value, dict):
            return {key: written(item) for key, item in value.items() if item is not None}
        return (
            list(value) if isinstance(value, tuple) else float(value) if hasattr(value, "quantize") else value
        )

    assert plain.settings(written(dataclasses.asdict(GATES.shape())), GATES.shape) == GATES.shape()


@pytest.mark.parametrize(
    ("files", "unwanted"),
    [
        ({"README.md": "New\n"}, {"pydantic", "jsonschema", "pathspec", "pyromark", "rich", "requests"}),
        ({"skills/a/SKILL.md": "---\nname: a\n---\n"}, {"pydantic", "jsonschema", "rich", "requests"}),
    ],
    ids=["no subject", "a skill"],
)
def test_the_hook_imports_only_what_the_commit_needs(repo, files, unwanted):
    shutil.copytree(ROOT / "examples", repo.path, dirs_exist_ok=True)
    repo.commit()
    repo.stage(files)
    code = "import sys; from gatebook.cli.main import run; assert run(['hook']) < 2; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=repo.path, text=True).split()
    assert unwanted.isdisjoint(loaded)
