"""`kill -9` in the middle of a team's run."""

import random
from collections import Counter

import pytest

from tests.support.approval_site import APPROVE, FakeApprovalSite, states
from tests.support.model import call
from tests.support.processes import FourProcesses
from tests.support.scripted_team import ENDS_TURN, Team, mail_in
from tests.support.waiting import eventually

ITEMS = [f"PO-{n}" for n in range(6)]


def all_mail(request):
    return [m["content"] for m in request.json["messages"] if m["role"] == "user" and m["content"].startswith("[20")]


@pytest.mark.both_databases(quick="postgresql")
@pytest.mark.timeout(400)
@pytest.mark.slow
def test_no_message_task_or_write_is_lost_or_repeated(tmp_path, database_url, site, model, scripted_team):
    """The lead hands out one item after another. Scout approves each, tells Writer, and finishes the task."""
    approval_site, rng = FakeApprovalSite(site), random.Random(5)

    def leads(request):
        done = sum("Task done" in mail for mail in all_mail(request))
        if not mail_in(request):
            return ENDS_TURN
        if done == len(ITEMS):
            return call("team_send", to="Writer", message="That was all.")
        return call("team_post_task", assignee="Scout", title=ITEMS[done])

    def scouts(request):
        if not (mail := mail_in(request)):
            return ENDS_TURN
        item, task = (line.split()[-1] for line in mail[0].splitlines()[1:3])
        return [
            *call("browser_navigate", url=site.url),
            *call("browser_run", file=APPROVE, params={"id": item}),
            *call("team_send", to="Writer", message=item),
            *call("team_update_task", taskId=task, status="done"),
        ]

    lead, writer = scripted_team["Research Lead"], scripted_team["Writer"]
    lead.rule = lambda request: (
        call("team_complete", summary="Done.") if "Everyone is idle" in str(mail_in(request)) else leads(request)
    )
    scripted_team["Scout"].rule, writer.rule = scouts, lambda request: ENDS_TURN
    settings = {"DESKHAND_MODEL": "openai:scripted", "DESKHAND_MODEL_BASE_URL": f"{model.url}/v1"}
    four = FourProcesses(tmp_path, **settings, **({"DESKHAND_DATABASE_URL": database_url} if database_url else {}))
    try:
        scout = four.install(approval_site.guarded(None), name="Scout")
        scout.change(mode="act")
        team = Team(four, scout, "Writer").start()
        for has_come in (
            lambda n: len(approval_site.approved) > n,
            lambda n: len(writer.requests) > n + 2,
            lambda n: len(lead.requests) > n + 7,
        ):
            moment = rng.randrange(3)
            eventually(lambda has_come=has_come, moment=moment: has_come(moment))
            four.crash("runner")
        run, tasks, messages = team.outcome(), team.board["tasks"], team.listed("messages")
    finally:
        four.stop()

    assert run["status"] == "succeeded"
    assert states(run) == ["verified"] * len(ITEMS)
    assert approval_site.approved == ITEMS
    assert [(task["title"], task["status"]) for task in tasks] == [(item, "done") for item in ITEMS]
    assert Counter(message["kind"] for message in messages) == {"start": 1, "task": 12, "message": 7, "notice": 1}
    assert [mail.rpartition("\n> ")[2] for mail in all_mail(writer.requests[-1])] == [*ITEMS, "That was all."]
