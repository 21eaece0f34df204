"""Ways to damage a file. Each takes a seeded generator and the file's bytes."""

import json
import re
from pathlib import Path

import yaml

_words = str.split
# Written as JSON, which is also YAML.
_VALUES = [
    *_words("null true false 0 -1 -0.0 0.5 1e308 1e999 5e-324 1e30 9007199254740993 NaN Infinity"),
    *_words('[] {} [[]] [null] [{}] [1,"a"] {"a":null} {"":[]} {"$ref":"#"} {"$ref":"#/nowhere"}'),
    *(
        json.dumps(text)
        for text in _words("nan inf 1e999 1e999999999 9 . .. ../.. / /a a/ //[ * ** ! [ ( \\ ` :")
    ),
    *(
        json.dumps(text)
        for text in ["", " ", "\0", "a\0b", "\ud800", "a\udc80", "\n", "a\nb", "\x1b[2J", "²", "٣"]
    ),
    *(
        json.dumps(text)
        for text in ["İß\u2028\x85", "\U0001f600", "\ufffe", "x" * 300, "a/" * 3000, "9" * 5000]
    ),
    *_words('"0001-01-01T00:00:00+23:59" "9999-12-31T23:59:59-23:59" "2026-02-30" "2026-01-01"'),
    "9" * 400,
    "-" + "9" * 30,
    "9" * 5000,
    "[" * 190 + "]" * 190,
    '{"a":' * 190 + "1" + "}" * 190,
    "[" * 2000 + "]" * 2000,
]
_YAML_VALUES = [
    *_words("~ off .nan .inf -.inf 0x1F 0o7 1_000 1:30 2026-01-01 0001-01-01T00:00:00+23:00 *nowhere = <<"),
    *("!!binary aGk=", "!!binary /w==", "!!set {a, b}", "!!omap [a: 1]", "!!pairs [a: 1]", "!odd x"),
    *("{1: 2, a: b}", "{~: 1}", "{2026-01-01: 1}", "{[a]: 1}", "{<<: {a: 1}}", "&a [*a]", "&b {x: 1}"),
    "0x" + "f" * 900,
    '"\\U0010FFFF\\x00"',
]
_PIECES = [
    *(
        b"\0",
        b"\xff",
        b"\xed\xa0\x80",
        b"\xef\xbb\xbf",
        b"\r",
        b"\r\n",
        b"\n",
        b"\t",
        b"\x0c",
        b"\x1b",
        b"\n\n",
    ),
    *(
        text.encode()
        for text in ["\u2028", "\x85", "\xa0", "İ", "ß", "²", "٣", "\U0001f600", "\u202e", "\u0301"]
    ),
    *b"\" ' ` ``` \\ \\ud800 &#0; &#xD800; &#10; <!-- --> <b> ** ~~ | [ ]( ) { } # : , . - % $ * <".split(),
    *(
        b"\n---\n",
        b"\n# ",
        b"\n## ",
        b"\n- ",
        b"\n1. ",
        b"\n> ",
        b"\n    ",
        b"\n|a|b|\n|-|-|\n",
        b"\n<<<<<<< a\n",
    ),
    *(b"[a](%00)", b"[a](//[)", b"[a](../../../x)", b"[a](%ff)", b"\n<div>\n", b"\n" + b"> - " * 150),
]
_NUMBERS = [*b"0 -1 00 1e999 1,5 1.2.3 1/0 0% 0/0 nan 1_0".split(), b"9" * 400, b"9" * 5000, "²".encode()]
_KEYWORDS = _words("""$id $ref $schema $anchor $dynamicRef $defs type enum const not allOf if items
    pattern format patternProperties additionalProperties unevaluatedProperties multipleOf dependencies""")
_HOLE = "fuzzed-value"


def _splice(rng, data):
    at = rng.randint(0, len(data))
    return data[:at] + rng.choice(_PIECES) + data[at + rng.choice([0, 0, 1, 8]) :]


def _cut(rng, data):
    at = rng.randint(0, len(data))
    return rng.choice([data[:at], data[at:], data[:at] + data[at + rng.randint(1, 80) :]])


def _lines(rng, data):
    lines = data.split(b"\n")
    one, other = rng.randrange(len(lines)), rng.randrange(len(lines))
    line = lines[one]
    lines[one : one + 1] = rng.choice(
        [[], [line, line], [lines[other]], [b"  " + line], [line[: rng.randint(0, 12)]], [line.upper()]]
    )
    return b"\n".join(lines)


def _word(rng, data):
    pattern, choices = rng.choice([(rb"\d+(\.\d+)?", _NUMBERS), (rb"\w+", [b"", *_PIECES, *_NUMBERS])])
    if not (found := list(re.finditer(pattern, data))):
        return data
    start, end = rng.choice(found).span()
    return data[:start] + rng.choice(choices) + data[end:]


def _saved_otherwise(rng, data):
    text = data.decode(errors="replace")
    blank = rng.choice([b"", b"\n", b"---\n---\n", b"version https://git-lfs.github.com/spec/v1\n"])
    ends = data.replace(b"\n", rng.choice([b"\r", b"\r\n", b"\r\r\n"]))
    return rng.choice([text.encode("utf-16"), text.encode("utf-8-sig"), ends, blank, data + data])


def _places(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from _places(value[key])


def _retyped(rng, value, dump, values):
    """`value` written out, with one of its parts replaced, renamed or removed."""
    top = [value]
    holder, key = rng.choice(list(_places(top)))
    roll = rng.random()
    if roll < 0.1 and holder is not top:
        del holder[key]
    elif roll < 0.2 and isinstance(holder, dict):
        holder[_HOLE] = holder.pop(key) if roll < 0.15 else holder[key]
    else:
        holder[key] = _HOLE
    written = dump(top[0]).removesuffix("...\n")
    return re.sub(f'"?{_HOLE}"?', lambda _: rng.choice(values), written).encode()


def _json_value(rng, data):
    return _retyped(rng, json.loads(data), json.dumps, _VALUES)


def _schema_keyword(rng, data):
    schema = json.loads(data)
    rng.choice([schema, *schema["properties"].values()])[rng.choice(_KEYWORDS)] = _HOLE
    if rng.random() < 0.3:
        schema["$schema"] = f"http://json-schema.org/draft-0{rng.choice('3467')}/schema#"
    return json.dumps(schema).replace(f'"{_HOLE}"', rng.choice(_VALUES)).encode()


def _row_value(rng, data):
    rows = data.splitlines()
    at = rng.randrange(len(rows))
    changed = _json_value(rng, rows[at])
    return b"\n".join(rng.choice([[*rows, changed], [*rows[:at], changed, *rows[at + 1 :]]])) + b"\n"


def _yaml_value(rng, data):
    value = yaml.safe_load(data)
    return _retyped(rng, value, lambda v: yaml.safe_dump(v, sort_keys=False), _VALUES + _YAML_VALUES * 2)


def _frontmatter_value(rng, data):
    _, head, body = data.split(b"---\n", 2)
    return b"---\n" + _yaml_value(rng, head) + b"---\n" + body


_BY_SUFFIX = {".json": _json_value, ".jsonl": _row_value, ".yml": _yaml_value, ".yaml": _yaml_value}


def damaged(rng, name, data):
    """The file's bytes after one to four mutations."""
    typed = _frontmatter_value if data.startswith(b"---\n") else _BY_SUFFIX.get(Path(name).suffix)
    if name.startswith("schemas/") and rng.random() < 0.6:
        typed = _schema_keyword
    if typed and rng.random() < 0.7:
        return typed(rng, data)
    for _ in range(rng.randint(1, 4)):
        data = rng.choices([_splice, _cut, _lines, _word, _saved_otherwise], [4, 1, 3, 4, 1])[0](rng, data)
    return data


def changes(rng, name, data):
    """What to write: mostly a damaged file, and now and then something else in its place or its folder's."""
    if rng.random() < 0.88:
        return {name: damaged(rng, name, data)}
    place = Path(rng.choice([name, name, *map(str, Path(name).parents[:-1])]))
    link = Path(rng.choice([place.name, "nowhere", ".", "..", "../" * (len(place.parts) - 1) + "README.md"]))
    folder = {str(place): None, f"{place}/{rng.choice(['inner', place.name])}": data}
    return rng.choice(
        [{str(place): None}, {str(place): link}, {str(place): link}, {str(place): data}, folder]
    )
