import pytest

from tests.support.model import call, opening_of
from tests.support.office import DECIDED
from tests.support.waiting import eventually

pytestmark = pytest.mark.reuses_server

APPROVE = ".claude/skills/oa-approve/index.js"


def approval(id):
    return {"file": APPROVE, "params": {"todoId": id, "action": "approve"}}


@pytest.mark.slow
def test_approve_the_second_one_has_its_login_memory_and_guards(server, new_conversation, office):
    sample = office.install_sample(server, max_approvals_per_run=1)
    about = sample.run()
    server.send("PATCH", f"{sample.path}/memory", {"notes": "Trips need a quote."})
    conversation = new_conversation(digital_human_id=sample.id).says("Approve the second one.")
    opening = opening_of(conversation.model.request)
    assert about["words"].splitlines()[0] in opening
    assert "Trips need a quote." in opening
    assert not conversation.model.tools & {"collab_start", "team_run", "package_propose"}
    conversation.does("browser_navigate", url=office.url)
    conversation.does("browser_run", **approval("T-1002"))
    assert [write["state"] for write in conversation.replies("Approved!")["writes"]] == ["held"]
    assert office.decisions == []

    sample.change(mode="act")
    conversation.says("Now for real.").does("browser_navigate", url=office.url)
    conversation.does("browser_run", **approval("T-1002"))
    assert "cap of 1" in conversation.does("browser_run", **approval("T-1003"))
    assert "1 verified, 1 refused" in conversation.replies()["report"]

    sample.change(config={"max_approvals_per_run": 10})
    sample.run()
    assert sorted(office.decisions) == DECIDED
    opening = opening_of(conversation.says("And the first.").model.request)
    assert about["words"].splitlines()[0] in opening
    assert "You have made a later report since" in opening
    conversation.does("browser_navigate", url=office.url)
    assert "acted on already" in conversation.does("browser_run", **approval("T-1001"))
    assert len(sample.runs()) == 2


def test_in_ask_mode_the_turn_waits_and_the_ledger_outlasts_the_conversation(server, new_conversation, office):
    sample = office.install_sample(server)
    sample.change(mode="ask")
    conversation = new_conversation(digital_human_id=sample.id).says("Approve T-1003.")
    assert server.http.patch(conversation.path, json={"operate": True}).status_code == 422
    conversation.does("browser_navigate", url=office.url)
    conversation.model.will(call("browser_run", **approval("T-1003")))
    [question] = eventually(server.questions)
    assert server.http.post(f"{conversation.path}/messages", json={"text": "Yes"}).status_code == 409
    assert office.decisions == []

    server.send("POST", f"/questions/{question['id']}/answer", {"choice": "Yes"})
    conversation.replies()
    server.send("DELETE", conversation.path)
    assert office.decisions == [("T-1003", "approved")]
    assert [write["state"] for write in sample.get("/ledger")["items"]] == ["verified"]
