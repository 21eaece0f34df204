"""A ledger's JSON Schema means what the standard says."""

import json

import pytest

from gatebook.model import BadPolicy
from gatebook.rows.schemas import compile_schema
from tests.support.ledgers import LOG, START, found, policy, row

DRAFT_7 = "http://json-schema.org/draft-07/schema#"
DRAFT_2019 = "https://json-schema.org/draft/2019-09/schema"
DRAFT_2020 = "https://json-schema.org/draft/2020-12/schema"
SITE = "https://example.com/schemas"
CAPITALS = {"patternProperties": {r"^\p{Lu}+$": {"type": "integer"}}}


def accepted(schema, *values, **others):
    documents = {f"{name}.json": other for name, other in others.items()} | {"row.json": schema}
    before = json.dumps(documents)
    problems = compile_schema(documents, "row.json")
    assert json.dumps(documents) == before
    return [value for value in values if not problems(value)]


@pytest.mark.parametrize(
    ("pattern", "good", "bad"),
    [
        (r"^\p{L}+$", "café", "r2"),
        (r"^\w+$", "cafe", "café"),
        (r"^\d+$", "42", "٤٢"),
        (r"^ok$", "ok", "ok\n"),
        (r"^(?<twice>.)\k<twice>$", "🚀🚀", "🚀"),
        (r"^a.$", "a\ud83d", "a\ud83d!"),
        (r"^(?:[(]\)(a|b)+)*(c*)*$", "()ab()bc", "()"),
    ],
    ids=ascii,
)
def test_a_pattern_is_ecma_262(pattern, good, bad):
    assert accepted({"pattern": pattern}, good, bad, 7) == [good, 7]


@pytest.mark.parametrize(
    "schema",
    [
        CAPITALS | {"additionalProperties": False},
        CAPITALS | {"unevaluatedProperties": False},
        {"$schema": DRAFT_2019, "allOf": [CAPITALS], "unevaluatedProperties": {"type": "null"}},
        {"anyOf": [CAPITALS, {"additionalProperties": False}], "unevaluatedProperties": False},
        {"if": {"required": ["no"]}, "else": CAPITALS, "unevaluatedProperties": False},
        {"dependentSchemas": {"É": CAPITALS}, "unevaluatedProperties": False},
        {"$ref": "part.json", "unevaluatedProperties": False},
        {"$ref": "part.json", "propertyNames": {"$schema": DRAFT_7, "pattern": r"\p{Lu}"}},
    ],
)
@pytest.mark.parametrize("draft", [DRAFT_7, DRAFT_2020])
def test_every_keyword_reads_a_propertys_pattern_alike(schema, draft):
    rows = {"É": 1}, {"É": "one"}, {"É": 1, "é": 1}
    assert accepted(schema, *rows, part={"$schema": draft} | CAPITALS) == [{"É": 1}]


@pytest.mark.parametrize("draft", [DRAFT_2019, DRAFT_2020])
@pytest.mark.parametrize("keyword", ["additionalProperties", "unevaluatedProperties"])
def test_what_an_inner_schema_allows_is_evaluated(draft, keyword):
    schema = {"$schema": draft, "allOf": [{keyword: {"type": "integer"}}], "unevaluatedProperties": False}
    assert accepted(schema, {"a": 1}, {"a": "one"}) == [{"a": 1}]


@pytest.mark.parametrize("top", [{}, {"$id": f"{SITE}/row.json"}, {"$id": "nested/row.json"}])
@pytest.mark.parametrize("keyword", ["allOf", "oneOf"])
def test_a_reference_finds_an_embedded_id(top, keyword):
    number = {"$id": "n.json", "$ref": "#/$defs/n", "$defs": {"n": {"type": "integer"}}}
    schema = top | {"items": {"$ref": "n.json"}, keyword: [{"type": "array"}], "not": number}
    assert accepted(schema, [1], ["1"], n={"type": "string"}) == [[1]]


def test_a_dynamic_reference_reaches_back_to_the_file_that_extends_another():
    tree = {"$id": f"{SITE}/tree", "$dynamicAnchor": "node", "properties": {"next": {"$dynamicRef": "#node"}}}
    closed = {"$id": f"{SITE}/row", "$dynamicAnchor": "node", "$ref": "tree.json"}
    rows = {"next": {"next": {}}}, {"next": {"nxet": {}}}
    assert accepted(closed | {"unevaluatedProperties": False}, *rows, tree=tree) == [rows[0]]


def test_files_that_share_an_id_keep_their_own_meanings():
    documents = {}
    for folder, kind in ("a", "integer"), ("b", "string"):
        documents[f"{folder}/row.json"] = {"$id": f"{SITE}/row.json", "$ref": "value.json#/$defs/value"}
        documents[f"{folder}/value.json"] = {"$id": f"{SITE}/value.json", "$defs": {"value": {"type": kind}}}
    assert [bool(compile_schema(documents, f"{folder}/row.json")(1)) for folder in "ab"] == [False, True]


@pytest.mark.parametrize("top", [{}, {"$schema": DRAFT_7}])
def test_dependencies_are_enforced_with_or_without_a_draft(top):
    schema = top | {"dependencies": {"a": {"required": ["b"]}, "c": ["a"]}}
    assert accepted(schema, {"a": 1}, {"c": 1}, {"a": 1, "b": 1}) == [{"a": 1, "b": 1}]


@pytest.mark.parametrize(
    ("pattern", "cure"),
    [
        (r"^a\:b", "no backslash"),
        (r"\Aa\Z", "write `^`"),
        ("(?P<a>b)", "(?<name>"),
        ("^(?:(?:a|)*b)*$", "at least one character"),
        ("^(?:,(a*)?)+$", "at least one character"),
    ],
)
@pytest.mark.parametrize("keyword", ["pattern", "patternProperties"])
def test_a_pattern_that_cannot_be_used_is_named_before_any_row_needs_it(pattern, cure, keyword):
    part = {"properties": {"rare": {keyword: pattern if keyword == "pattern" else {pattern: {}}}}}
    with pytest.raises(BadPolicy) as raised:
        accepted({"$ref": "part.json"}, part=part)
    assert raised.value.path == "part.json"
    assert f"`{pattern}`" in raised.value.cause
    assert cure in raised.value.cure


def test_a_schema_written_for_python_can_be_put_right(repo):
    def schema(pattern):
        return {"s.json": json.dumps({"properties": {"outcome": {"pattern": pattern}}})}

    repo.fork(policy(schema="s.json") | schema(r"\Afailed\Z") | {LOG: START})
    repo.stage({LOG: START + row(4)})
    assert repo.gatebook("check", "--staged").code == 2
    repo.commit(schema("^failed$") | {LOG: START})
    assert not repo.review().blocked
    repo.stage({LOG: START + row(4) + row(5, "odd")})
    assert found(repo.verdict("check", "--staged")) == [("schema", 5)]
