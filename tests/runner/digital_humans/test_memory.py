import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deskhand_contracts.memory import Memory, MemoryChange
from deskhand_dhp.spec import MemoryField
from deskhand_runner.digital_humans.memory.rules import changed, overview
from deskhand_service.errors import Invalid
from tests.support.model import opening_of
from tests.support.packages import package

pytestmark = pytest.mark.reuses_server

SCHEMA = {"seen": {"type": "array"}, "total": {"type": "number"}, "last": {"type": "date"}}


def change(fields, **parts):
    schema = {name: MemoryField(**field) for name, field in SCHEMA.items()}
    return changed(Memory(fields=fields), MemoryChange(**parts), schema).fields


def test_each_kind_of_change():
    assert change({"seen": [1, 2], "x": 1}, append={"seen": [3]}, keep_last={"seen": 2}, remove=["x"]) == {
        "seen": [2, 3]
    }
    assert change({"seen": [1, 2]}, remove={"seen": [1]}, increment={"total": 2}) == {"seen": [2], "total": 2}


@pytest.mark.parametrize(
    "parts",
    [
        {"set": {"total": "3"}},
        {"set": {"total": True}},
        {"set": {"last": "today"}},
        {"append": {"total": [1]}},
        {"increment": {"seen": 1}},
    ],
)
def test_a_value_of_the_wrong_type_is_refused(parts):
    with pytest.raises(Invalid):
        change({}, **parts)


@given(st.dictionaries(st.text(max_size=9), st.tuples(st.text(max_size=50), st.integers(0, 3000)), max_size=30))
def test_the_overview_stays_short(lists):
    memory = Memory(fields={name: [item] * length for name, (item, length) in lists.items()}, notes="n" * 50_000)
    assert len(overview(memory, {})) < 30_000


def test_an_update_is_all_or_nothing(server, model, begin):
    helper = server.install(package(memory_schema=SCHEMA))
    begin(helper)
    assert "of type number" in model.does("memory_update", append={"seen": [1]}, set={"total": "many"})
    assert helper.memory == {}


def test_a_long_list_does_not_flood_the_prompt_and_can_be_searched(server, model, begin):
    helper = server.install(package(memory_schema=SCHEMA))
    server.send("PATCH", f"{helper.path}/memory", {"set": {"seen": list(range(10_000, 15_000))}, "notes": "Be brief."})
    begin(helper)
    opening = opening_of(model.requests[0])
    assert len(opening) < 4_000
    assert all(part in opening for part in ("5000 entries", "14999]", "Be brief."))
    found = json.loads(model.does("memory_read", field="seen", contains=["10000", 7]))
    assert found == {"present": ["10000"], "absent": [7]}


@pytest.mark.both_databases(quick="both")
def test_changes_made_at_once_all_survive_and_the_owner_can_clear_them(server):
    helper = server.install()
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: server.send("PATCH", f"{helper.path}/memory", {"append": {"seen": [n]}}), range(24)))
    assert sorted(helper.memory["seen"]) == list(range(24))
    server.send("DELETE", f"{helper.path}/memory")
    assert helper.get("/memory") == {"fields": {}, "notes": ""}
