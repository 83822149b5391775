import pytest
from hypothesis import given
from hypothesis import strategies as st

from deskhand_dhp.filters import Filter, objection, read_filter

PAYLOAD = {
    "action": "opened",
    "n": 7,
    "version": "1.10",
    "id": "42",
    "draft": False,
    "at": "2027-01-04",
    "items": [{"name": "Pen"}, "x"],
}
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=5,
)
OPERATORS = st.sampled_from(["eq", "neq", "contains", "gt", "lt", "gte", "lte"])


@pytest.mark.parametrize(
    ("line", "holds"),
    {
        "payload.action eq opened": True,
        "body.action eq opened": True,
        "payload.body.action eq opened": True,
        "payload.action neq opened": False,
        "payload.absent neq opened": True,
        "payload.absent eq null": True,
        "payload.absent lt 1": False,
        "payload.items[0].name contains en": True,
        "payload.items[5].name contains en": False,
        "payload.items contains x": True,
        "payload.items.length gte 2": True,
        "payload.action matches ^(re)?opened$": True,
        "payload.id eq 42": True,
        "payload.id gt 9": True,
        "payload.n lte 6.5": False,
        "payload.draft eq false": True,
        "payload.draft eq 0": False,
        "payload.at gt 2026-12-31": True,
        "event eq issues": True,
        "action eq 'opened'": True,
        "payload.version eq 1.10": True,
    }.items(),
)
def test_a_filter(line, holds):
    assert (objection([read_filter(line)], PAYLOAD, event="issues") is None) == holds


def test_a_pattern_that_would_take_for_ever_counts_as_not_holding():
    assert "took more than" in objection([read_filter("payload matches ^(a|aa)+$")], "a" * 200 + "!")


@pytest.mark.parametrize(
    "line", ["payload.action", "payload.action is opened", "a matches (", "a matches (a{9999}){9999}"]
)
def test_what_is_no_filter_is_refused(line):
    with pytest.raises(ValueError, match=r"filter|pattern|expression"):
        read_filter(line)


@given(st.text("ab.[]01", min_size=1), OPERATORS, VALUES, VALUES)
def test_any_filter_reads_back_and_judges_any_payload(path, op, value, payload):
    wanted = Filter(field=f"payload.{path}", op=op, value=value)
    assert read_filter(str(wanted)) == wanted
    assert (why := objection([wanted], payload)) is None or str(wanted) in why


@given(VALUES)
def test_of_two_opposite_filters_just_one_objects_and_is_named(payload):
    same, other = (Filter(field="payload", op=op, value=payload) for op in ("eq", "neq"))
    assert objection([same], payload) is None
    assert str(other) in objection([same, other], payload)


@given(VALUES, VALUES)
def test_just_one_of_eq_and_neq_holds(value, found):
    same, other = (Filter(field="payload", op=op, value=value) for op in ("eq", "neq"))
    assert same.holds_for(value)
    assert same.holds_for(found) != other.holds_for(found)
