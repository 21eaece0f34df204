"""Each schema that gatebook sends keeps to what both providers document for structured output."""

import pytest

from gatebook.intent import drafting, model_scoring
from gatebook.judges import optimizer
from gatebook.judges.judging import Reply
from gatebook.judges.reviews import RedTeamReview, Review, Revision
from gatebook.llm.choice import served_model
from tests.support.models import fake_server

DIMENSIONS = list(model_scoring.Dimension)
REPLIES = {
    "draft": drafting.Draft,
    "scores": model_scoring._reply_type(DIMENSIONS, ["ac-1.md", "ac-2.md"], 3),
    "scores of one eval": model_scoring._reply_type(DIMENSIONS[:1], ["ac-1.md"], 1),
    "scores of no eval": model_scoring._reply_type(DIMENSIONS[:1], [], 0),
    "judgment": Reply,
    "reflection": optimizer.Revision,
    "review": Review,
    "red team's review": RedTeamReview,
    "revision": Revision,
}
SHARED = {"$defs", "$ref", "additionalProperties", "anyOf", "const", "description", "enum", "items"}
SHARED |= {"minItems", "properties", "required", "title", "type"}
KEYWORDS = {
    "anthropic": SHARED,
    "openai": SHARED | {"maxItems", "maxLength", "maximum", "minLength", "minimum"},
}


def parts(schema):
    yield schema
    named = [*schema.get("$defs", {}).values(), *schema.get("properties", {}).values()]
    for inner in *named, *schema.get("anyOf", ()), *filter(None, [schema.get("items")]):
        yield from parts(inner)


@pytest.mark.parametrize("protocol", KEYWORDS)
@pytest.mark.parametrize("reply", REPLIES.values(), ids=REPLIES)
def test_the_schema_is_strict(protocol, reply):
    schema = reply.model_json_schema()
    with fake_server("Hi") as server:
        served_model(f"{protocol}:fake", server.url).complete("Hello", schema)
    assert schema == reply.model_json_schema()
    (request,) = server.requests
    if protocol == "openai":
        shape = request.body["response_format"]["json_schema"]
        assert shape["strict"] is True
    else:
        shape = request.body["output_config"]["format"]
    # A model writes the properties in this order, and the reasons must come before the verdict.
    assert list(shape["schema"]["properties"]) == list(reply.model_fields)
    for part in parts(shape["schema"]):
        assert set(part) <= KEYWORDS[protocol]
        assert set(part) == {"$ref"} or {"type", "enum", "const", "anyOf"} & set(part)
        assert part.get("minItems", 0) <= 1
        if part.get("type") == "object":
            assert (part["additionalProperties"], part["required"]) == (False, list(part["properties"]))
