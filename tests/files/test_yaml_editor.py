"""Edits to YAML files keep every byte."""

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from gatebook.files.yaml_editor import Written, flow, with_items, with_key, with_scalar, with_values

ENTRY = {"repo": "https://example.com/x", "rev": "1.0", "hooks": [{"id": "x"}]}
FILES = [
    "# only a comment\n",
    "---\n",
    "repos: []\n",
    "repos: [ ]  # none yet\nci: {}\n",
    "repos:\n",
    "repos:  # none yet\nfail_fast: true\n",
    "fail_fast: true\n",
    "{}\n",
    '{"repos": [{"repo": "meta"}]}\n',
    "repos: [\n  {repo: meta},  # why\n]\n",
    "repos:\n- repo: meta\n",
    "# é 日本 🙂\nrepos:\n-   repo: meta  # é\n    hooks: []\n\n# for CI\nci:\n    skip: [a]\n",
    "repos: &all\n    - &one {repo: meta}\n    - *one\n...\n",
    "repos:\n  - repo: local\n    entry: |\n      run\n      # not a comment\n",
    "repos:\n  -\n    repo: meta\n",
]
SAVED_AS = {
    "plain": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "unended": lambda text: text.rstrip("\n"),
}


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("text", FILES)
def test_an_item_is_one_insertion_that_means_only_that(text, saved_as):
    old = SAVED_AS[saved_as](text)
    new = with_items(old, "repos", [ENTRY])
    assert any(new.startswith(old[:cut]) and new.endswith(old[cut:]) for cut in range(len(old) + 1))
    before, after = yaml.safe_load(old) or {}, yaml.safe_load(new)
    after["repos"].remove(ENTRY)
    assert after == before | {"repos": before.get("repos") or []}
    assert new.count("\r\n") == (new.count("\n") if saved_as == "windows" else 0)


def test_the_indentation_is_copied_and_a_comment_stays_with_its_key():
    assert with_items("repos:\n-   repo: meta\n\n# CI\nci: {}\n", "repos", [ENTRY]) == (
        "repos:\n-   repo: meta\n"
        '-   repo: https://example.com/x\n    rev: "1.0"\n    hooks:\n    -   id: x\n'
        "\n# CI\nci: {}\n"
    )


@pytest.mark.parametrize("text", ["- a\n", "repos: text\n", "repos: null\n", "other: &a [x]\nrepos: *a\n"])
def test_what_cannot_be_added_to_is_refused(text):
    assert with_items(text, "repos", [ENTRY]) is None


@given(
    st.text("ae01.:/ #@-_,[{é\"'\x85\u2028", max_size=6)
    | st.sampled_from(["No", "null", "1" * 40, "1e5", ".inf"])
)
def test_any_text_reads_back_as_itself(text):
    assert yaml.safe_load(flow({"key": [text]})) == {"key": [text]}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", 'a:\n  "007":\n    k: v\n'),
        ("a: ~ # c\nb: 1", 'a: # c\n  "007":\n    k: v\nb: 1'),
        ("a:\n    x: [1]\n\n# c\nb: 1\n", 'a:\n    x: [1]\n    "007":\n      k: v\n\n# c\nb: 1\n'),
        ("a:\n  007:\n    k: 'old' # c\n  7: {}\n", "a:\n  007:\n    k: v # c\n  7: {}\n"),
        ("{b: &b 1, a: {x: *b}}", '{b: &b 1, a: {"007": {k: v}, x: *b}}'),
        ("b: &b {k: x}\na:\n  007:\n    <<: *b\n", "b: &b {k: x}\na:\n  007:\n    k: v\n    <<: *b\n"),
        ("a: text\n", None),
        ("b: &b {007: {k: x}}\na: *b\n", None),
    ],
)
def test_values_are_set_under_a_path_of_keys_as_written(before, after):
    assert with_values(before, ["a", "007"], {"k": "v"}) == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a: {k: &x 'old'}", "a: {k: &x 'v'}"),
        ("b: &b old\na: {k: *b}", "b: &b old\na: {k: v}"),
        ("a: # c\n   x: 1\n", "a: # c\n   k: v\n   x: 1\n"),
        ("a: {k: &x old}\nb: *x", None),
    ],
)
def test_a_scalar_keeps_its_quotes_and_its_anchor(before, after):
    assert with_scalar(before, ["a"], "k", "v") == after


def test_a_value_with_its_own_spelling_is_read_back_too():
    assert with_values("k: 1\n", [], {"k": Written("2", "'2'")}) == "k: '2'\n"
    assert with_values("k: 1\n", [], {"k": Written("2", "2")}) is None


def test_a_key_is_added_on_one_line_and_never_replaced():
    assert with_key("a: 1", "b", {"c": False}) == "a: 1\nb: {c: false}\n"
    assert with_key("b:\n", "b", {"c": False}) is None
