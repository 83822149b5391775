import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deskhand_runner.agent.tools.mcp.schemas import acceptable

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}


def of_one_value(value, **more):
    return acceptable({"type": "object", "properties": {"value": value}, **more})["properties"]["value"]


def test_a_plain_schema_stays_as_it_is():
    schema = {
        "type": "object",
        "properties": {"text": TEXT | {"description": "A note."}, "tags": {"type": "array", "items": TEXT}},
        "required": ["text"],
        "additionalProperties": False,
    }
    assert acceptable(schema) == schema


@pytest.mark.parametrize("union", ["anyOf", "oneOf"])
def test_a_choice_at_the_root_becomes_one_object(union):
    forms = [
        {"properties": {"id": TEXT, "page": TEXT}, "required": ["id", "page"]},
        {"properties": {"id": NUMBER, "table": TEXT}, "required": ["id", "table"]},
    ]
    assert acceptable({"type": "object", union: forms}) == {
        "type": "object",
        "properties": {"id": {"anyOf": [TEXT, NUMBER]}, "page": TEXT, "table": TEXT},
        "required": ["id"],
        "description": "Give one of these sets: id, page; id, table.",
    }


def test_all_parts_of_the_root_are_joined():
    first = {"properties": {"id": TEXT}, "required": ["id"]}
    schema = {
        "allOf": [{"$ref": "#/definitions/first"}, {"properties": {"n": NUMBER}}],
        "definitions": {"first": first},
    }
    assert acceptable(schema) == {"type": "object", "properties": {"id": TEXT, "n": NUMBER}, "required": ["id"]}


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ({}, TEXT),
        (True, TEXT),
        ({"enum": [1, 2]}, NUMBER | {"enum": [1, 2]}),
        ({"const": "a"}, TEXT | {"enum": ["a"]}),
        ({"type": "array"}, {"type": "array", "items": TEXT}),
        ({"items": [NUMBER, TEXT]}, {"type": "array", "items": {"anyOf": [NUMBER, TEXT]}}),
        ({"type": ["string", "null"]}, {"anyOf": [TEXT, {"type": "null"}]}),
        ({"$ref": "#/nowhere"}, {"type": "object", "properties": {}, "additionalProperties": True}),
    ],
)
def test_each_value_gets_a_type(written, plain):
    assert of_one_value(written) == plain


def test_references_that_multiply_stay_small():
    levels = {str(n): {"properties": {side: {"$ref": f"#/$defs/{n + 1}"} for side in "abcd"}} for n in range(30)}
    assert len(json.dumps(of_one_value({"$ref": "#/$defs/0"}, **{"$defs": levels}))) < 100_000


KEYWORDS = st.sampled_from(["type", "properties", "items", "anyOf", "oneOf", "allOf", "$ref", "required", "enum", "a"])
ANY_JSON = st.recursive(
    st.sampled_from([None, True, 1, "#", "#/properties/a", "object", "array", "a"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYWORDS, inner, max_size=4),
)


@given(st.dictionaries(KEYWORDS, ANY_JSON))
def test_whatever_a_server_sends_becomes_an_object_of_typed_values(written):
    schema = acceptable(written)
    assert schema["type"] == "object"
    assert all("type" in value or "anyOf" in value for value in schema["properties"].values())
