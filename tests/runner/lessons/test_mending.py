"""When a step no longer fits."""

import pytest

from tests.support.driver import Driver
from tests.support.lessons import confirm, open_lessons
from tests.support.model import opening_of


@pytest.fixture
def renamed(taught, work):
    work.titles = {101: "Printer paper", 102: "Train tickets"}
    it = taught(rule={"by": "all"})
    work.approve = "Approve all"
    return it


@pytest.fixture
def mender(server, model, begin, renamed):
    return Driver(server, model, None, begin, renamed)


@pytest.mark.reuses_server
@pytest.mark.slow
def test_the_model_gets_that_item_alone_and_what_worked_is_the_next_version(server, model, work, renamed, mender):
    assert "Train tickets" not in opening_of(model.requests[-1])
    mender.does("browser_navigate", url=work.url)
    assert "Refused" in mender.clicks("Approve all", after="Train tickets")
    mender.does("browser_navigate", url=work.url)
    mender.clicks("Reject", after="Printer paper")
    mender.does("browser_navigate", url=work.url)
    mender.clicks("Approve all", after="Printer paper")
    mender.ends()
    assert work.decisions == [(101, "approve")]

    [proposal] = open_lessons(server)
    assert proposal["effect"]["lesson"]["choices"][0]["steps"][-1] == "In the item's row: Click “Approve all”."
    confirm(server, proposal)
    renamed.change(mode="act")
    assert renamed.run()["usage"]["model_requests"] == 0
    assert work.approved == [101, 102]


@pytest.mark.reuses_server
def test_a_model_that_mends_nothing_does_not_hide_the_broken_step(server, work, mender):
    run = mender.ends("All is well.")
    assert run["status"] == "failed"
    assert "Click “Approve”" in run["reason"]
    assert (work.decisions, open_lessons(server)) == ([], [])


@pytest.mark.slow
def test_with_no_model_the_owner_is_told_which_step_broke_and_sees_the_page(server, work, renamed):
    server.restart(model=None)
    run = renamed.run()
    assert run["status"] == "failed"
    assert "Click “Approve”" in run["reason"]
    assert server.http.get(f"/runs/{run['id']}/screenshots/{run['picture']}").content.startswith(b"\xff\xd8")
    assert work.decisions == []
