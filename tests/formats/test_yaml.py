import pytest
import yaml as pyyaml
from hypothesis import given, settings
from hypothesis import strategies as st

from gatebook.formats.errors import Cause, Unreadable
from gatebook.formats.yaml import load


def refusal(text, first_line=1):
    with pytest.raises(Unreadable) as caught:
        load(text, first_line)
    return caught.value


def test_lines_follow_keys_and_positions():
    document = load('é: "中\u2028文"\nlist:\n  - a\n  - b: 1\non: x\n', first_line=2)
    assert [document.line(*keys) for keys in (["list"], ["list", 1, "b"], ["on"], ["list", 9], ["no"])] == [
        3,
        5,
        6,
        3,
        2,
    ]
    assert document.node("list", 0).value == "a"
    assert document.node("list", 9) is None


def test_a_key_may_override_a_merged_one():
    document = load("base: &base {a: 1}\nmine:\n  <<: *base\n  a: 2\n")
    assert (document.value["mine"], document.line("mine", "a")) == ({"a": 2}, 4)


@pytest.mark.parametrize(("text", "value"), [("", None), ("# a\n", None), ("[=, <<]", ["=", "<<"])])
def test_odd_but_valid(text, value):
    assert load(text).value == value


CAUSES = [
    ("a: x: y", 1, "the value of `a` holds an unquoted `: `"),
    ("a: Use for:\nb: 1", 1, "the value of `a` ends with an unquoted `:`"),
    ("a: one\n  Trigger: two", 2, "`Trigger:` is indented under a value that has already begun"),
    ("a:\n  b: x: y", 2, "the value of `b` holds an unquoted `: `"),
    ("a:\n  - b: 1\n    c: x: y", 3, "the value of `c` holds an unquoted `: `"),
    ("b: 1\na: **/*.md", 2, "the value of `a` starts with an unquoted `*`"),
    ("a: *word", 1, "the value of `a` starts with an unquoted `*`"),
    ("a:\n  - *.md", 2, "a value starts with an unquoted `*`"),
    ("a: [b, *.md]", 1, "an item in the value of `a` starts with an unquoted `*`"),
    ("a: @me", 1, "the value of `a` starts with an unquoted `@`"),
    ("a: !important x", 1, "the value of `a` starts with an unquoted `!`"),
    ("a: > text", 1, "the value of `a` starts with an unquoted `>`"),
    ("a: - x", 1, "the value of `a` starts with an unquoted `-`"),
    ("a: 'it's'", 1, "the value of `a` goes on after its closing quote"),
    ('a: "one\n  two "x" y"', 2, "the value of `a` goes on after its closing quote"),
    ('a: "open\nb: 1', 1, "the value of `a` opens a quote that is never closed"),
    ('a: "open\nb: "x"', 1, "the value of `a` opens a quote that is never closed"),
    ('a: "C:\\Users"', 1, "the value of `a` holds a `\\` inside double quotes"),
    ("a: [x] [y]", 1, "the value of `a` goes on after its closing bracket"),
    ("a: [x\nb: 1", 1, "the value of `a` opens a bracket that is not a well-formed list or map"),
    ("a: {{name}}", 1, "the value of `a` holds an unquoted `{{`"),
    ("a:b\nc: d", 1, "there is no space after the key's colon"),
    ("c: d\na:b", 2, "there is no space after the key's colon"),
    ("c: d\na:\xa0b", 2, "a no-break space stands where YAML needs a plain one"),
    ("a: one\ntwo\nb: c", 2, "the line is not a `key: value` pair"),
    ("a: one #x\n  two", 1, "the value of `a` is cut by an unquoted ` #`, and goes on below"),
    ("a:\n\tb: 1", 2, "the line is indented with a tab"),
    ("a:\n  b: 1\n c: 2", 3, "the line's indentation does not fit the lines above"),
    ("<<<<<<< HEAD\na: 1\n=======", 1, "a merge conflict marker is left in"),
    ("a: 1\n---\nb: 2", 2, "a second document starts here"),
    ("b: 1\na: 2026-13-45", 2, "`2026-13-45` is read as a date, but is not a valid one"),
    ("b: é\na: \x1b", 2, "it holds the control character U+001B"),
]


@pytest.mark.parametrize(("text", "line", "cause"), CAUSES)
def test_the_cause_is_named(text, line, cause):
    error = refusal(text + "\n", first_line=11)
    assert (error.cause, error.line, error.message) == (Cause.SYNTAX, line + 10, f"invalid YAML: {cause}")


def test_a_duplicate_key_at_any_depth():
    error = refusal("a:\n  - b: 1\n    'b': 2\n")
    assert (error.cause, error.line, error.message) == (
        Cause.DUPLICATE_KEY,
        3,
        "the key `b` is already on line 2",
    )


def laughs(levels):
    return "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(levels))


EXCESS = {
    "nesting": ("[" * 100_000, "nested more than 200 deep"),
    "nesting by alias": (
        f"a: &a {'[' * 150}{']' * 150}\nb: {'[' * 150}*a{']' * 150}",
        "nested more than 200",
    ),
    "aliases": (laughs(9), "more than 10,000 times"),
    "cycle": ("a: &a [*a]", "more than 10,000 times"),
    "bulk": (f"a: &a {'x' * 100_000}\nb: [{'*a,' * 100}]", "over 8 MiB"),
}


@pytest.mark.parametrize("case", EXCESS)
def test_limits(case):
    error = refusal(EXCESS[case][0])
    assert error.cause is Cause.LIMIT
    assert EXCESS[case][1] in error.message


def test_just_within_the_limits():
    assert load("[" * 200 + "]" * 200).value
    assert len(load(f"a: &a x\nb: [{'*a,' * 10_000}]").value["b"]) == 10_000


def test_an_endless_number_is_not_computed():
    assert "is read as a number" in refusal("a: 1" + ":1" * 5000).message


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@given(VALUES)
def test_what_is_dumped_is_read_back(value):
    assert load(pyyaml.safe_dump(value)).value == value


PIECES = [
    *"ab:-[]{},'\"#&*!|>?\\\t\né",
    ": ",
    "\n  ",
    "- ",
    "!!int ",
    "!!set ",
    "!!omap ",
    "<<: ",
    "&a ",
    "*a",
    "0x",
]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_text_is_read_or_refused_on_one_of_its_lines(text):
    try:
        line = load(text).line("a")
    except Unreadable as error:
        line = error.line
    assert 1 <= line <= text.count("\n") + 1
