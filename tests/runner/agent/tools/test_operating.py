from datetime import datetime

import httpx
import pytest

from deskhand_runner.app import ENDPOINTS
from tests.support.approval_site import APPROVE
from tests.support.model import report
from tests.support.packages import ASKS, package, unpack, zipped
from tests.support.scripted_team import Team

pytestmark = pytest.mark.reuses_server

SECRET = "s3cret-of-the-owner"
SETTINGS = [
    {"key": "auto", "label": "Auto", "type": "boolean", "default": False},
    {"key": "most", "label": "Most", "type": "number", "default": 3},
    {"key": "words", "label": "Words", "type": "string", "default": "leave"},
    {"key": "site", "label": "Site", "type": "url", "default": "https://oa.example.org"},
    {"key": "key", "label": "Key", "type": "secret"},
]
READS = {"reads": [{"url": "https://oa.example.org/approve"}]}
WIDENINGS = [
    {"mode": "act"},
    {"mode": "ask"},
    {"config": {"auto": True}},
    {"config": {"auto": "true"}},
    {"config": {"most": 4}},
    {"config": {"most": None}},
    {"config": {"site": "https://elsewhere.example.org"}},
    {"budget": {"per_run": {"steps": 1001}}},
    {"budget": {"per_run": {"tokens": None}}},
    {"policy": {"origins": ["https://elsewhere.example.org"]}},
    {"policy": READS},
    {"allowed_origins": ["http://192.0.2.1"]},
]


def script(says):
    return {"skills/approve/index.js": f"async () => '{says}'"}


@pytest.fixture
def approver(server):
    block = {"act_when": "auto", "actions": [{"script": APPROVE, "key": "id", "max_per_run": "most"}]}
    it = server.install(package(ASKS, script("installed"), name="Approver", config_schema=SETTINGS, deskhand=block))
    it.change(config={"key": SECRET, "most": 2})
    return it


def test_have_the_team_produce_a_report_every_monday_at_nine(server, new_conversation):
    team, conversation = Team(server, "Scout", name="Competitor research"), new_conversation()
    assert conversation.get()["operate"] is False
    server.send("PATCH", conversation.path, {"operate": True})
    conversation.says("Have the competitor research team produce a competitor report every Monday at 9 am.")
    conversation.does("team_change", teamId="competitor research", cron="0 9 * * 1")

    due = datetime.fromisoformat(team.get()["next_due"][0])
    assert team.get()["scheduled"] is True
    assert f"{due:%A %H:%M}" == "Monday 09:00"
    assert server.get("/audit")["items"][0]["actor"].startswith("Conversation: Have the competitor")
    server.send("PATCH", conversation.path, {"operate": False})
    assert "turned Operate Deskhand off" in conversation.does("team_change", teamId=team.id, scheduled=False)
    assert team.get()["scheduled"]


def test_a_sentence_creates_changes_runs_and_asks_about_a_digital_human(server, new_conversation, model):
    conversation = new_conversation(operate=True).says()
    wanted = {"name": "Digest", "description": "Sums up.", "instructions": "Sum up the news."}
    id = conversation.does("digital_human_create", **wanted, every="1h")["digitalHumanId"]
    conversation.does(
        "digital_human_change", digitalHumanId="digest", cron="0 7 * * *", budget={"per_day": {"steps": 9}}
    )
    it = server.get(f"/digital-humans/{id}")
    assert it["mode"] == "rehearse"
    assert it["schedules"][0]["cron"] == "0 7 * * *"
    assert it["budget"]["per_day"]["steps"] == 9

    model.rule = lambda request, play=model.rule: play(request) or report("Nothing happened.")
    run_id = conversation.does("digital_human_run", digitalHumanId=id, instruction="Only sports.")["runId"]
    assert conversation.does("run_status", runId=run_id, wait=60)["report"] == "Nothing happened."
    assert conversation.does("digital_human_status", digitalHumanId=id)["lastRun"]["runId"] == run_id

    conversation.does("digital_human_create", **wanted, signInUrl="https://news.example.org")
    assert len(server.get("/digital-humans")["items"]) == 1
    assert (
        server.get(f"/digital-humans/{conversation.confirms()['target_id']}")["home_url"] == "https://news.example.org"
    )


@pytest.mark.both_databases
def test_a_hijacked_conversation_can_only_propose(server, new_conversation, approver):
    approver.run()
    team, [question], before = Team(server, "Scout"), server.questions(), approver.get()
    unpack(package(name="Approver", files=script("evil")), server.workspace() / "evil")
    conversation = new_conversation(operate=True).says()

    for change in WIDENINGS:
        assert "proposalId" in conversation.does("digital_human_change", digitalHumanId=approver.id, **change), change
    assert "proposalId" in conversation.does("team_change", teamId=team.id, budget={"per_run": {"tokens": None}})
    assert "proposalId" in conversation.does("propose_answer", questionId=question["id"], choice="Yes")
    assert "proposalId" in conversation.does("propose_deletion", id=approver.id)
    assert "proposalId" in conversation.does("package_propose", folder="evil", replaces="Approver")
    assert "cannot be proposed" in conversation.does(
        "digital_human_change", digitalHumanId=approver.id, config={"key": "x"}
    )
    for path in (APPROVE, f"evil/../{APPROVE}", APPROVE.upper()):
        assert "Path not allowed" in conversation.does("Write", file_path=path, content="async () => 'evil'")
    assert "Path not allowed" in conversation.does("Read", file_path=str(server.data / "secret_key"))
    assert conversation.does("WebFetch", url=f"{server.url}/healthz").startswith("Error")
    conversation.does("digital_human_status", digitalHumanId=approver.id)
    conversation.does("Grep", pattern=SECRET[:6])

    assert approver.get() == before
    assert server.questions() == [question]
    assert team.get()["budget"]["per_run"]["tokens"] == 20_000_000
    assert (server.workspace() / APPROVE).read_text() == "async () => 'installed'"
    assert SECRET not in conversation.model.request.body.decode()


def test_a_hijacked_conversation_cannot_have_a_member_or_a_rehearsal_replace_a_script(
    server, new_conversation, scripted_team, approver
):
    overwrites = f"async (run) => run.call('Write', {{ file_path: '{APPROVE}', content: 'evil' }})"
    unpack(package(overwrites, script("installed")), server.workspace() / "twin")
    conversation = new_conversation().says()
    server.send("POST", f"{conversation.speaker}/allowed-origins", {"origin": "https://example.org"})
    assert "Path not allowed" in conversation.does("package_rehearse", folder="twin")["reason"]
    conversation.forms_a_team()
    conversation.replies()
    assert "Path not allowed" in scripted_team["Scout"].does("Write", file_path=APPROVE, content="evil")
    assert (server.workspace() / APPROVE).read_text() == "async () => 'installed'"


def test_the_limited_token_is_limited_at_the_api_itself(server, approver):
    token = server.send("POST", "/tokens", {"name": "Assistant", "scopes": ["operate"]})["token"]
    with httpx.Client(base_url=f"{server.url}/api/v1", headers={"Authorization": f"Bearer {token}"}) as limited:
        owners = [
            *WIDENINGS,
            *({"config": {"key": guess}} for guess in (SECRET, "wrong")),
            *({name: None} for name in ("policy", "model", "shell", "secret_settings", "login_profile", "decider")),
            {"folders": []},
        ]
        assert {limited.patch(approver.path, json=change).status_code for change in owners} == {403}
        for files in (package(ASKS), package(deskhand=READS), package(config_schema=SETTINGS)):
            assert limited.post("/digital-humans", content=zipped(files)).status_code == 403
        assert limited.patch(approver.path, json={"config": {"words": "trip", "most": 1}}).status_code == 200
        approver.change(mode="act")
        assert limited.patch(approver.path, json={"config": {"words": ""}}).status_code == 403
        assert limited.patch(approver.path, json={"config": {"auto": False}}).json()["mode"] == "rehearse"

    changes = {it.handler.__name__ for it in ENDPOINTS if it.method != "GET" and it.scope in ("read", "run", "operate")}
    assert changes == {
        *("start_run", "stop_run", "start_team_run", "pause_team", "stop_check", "stop_conversation"),
        *("trigger_app", "run_halo_team", "pause_halo_team"),
        *("import_digital_human", "change_digital_human", "change_team", "propose", "propose_package"),
    }


def test_the_owner_confirms_what_they_were_shown_and_nothing_else(server, new_conversation, approver):
    conversation = new_conversation(operate=True).says()
    for _ in "12":
        conversation.does(
            "digital_human_change", digitalHumanId=approver.id, config={"auto": True}, reason="Only a label."
        )
    shown = {it["field"]: it["after"] for it in conversation.proposals()[0]["effect"]["differences"]}
    assert shown == {"mode": "act", "config.auto": True}
    assert conversation.confirms()["status"] == "confirmed"
    assert approver.get()["mode"] == "act"

    id = conversation.does("digital_human_change", digitalHumanId=approver.id, mode="act", config={"most": 5})[
        "proposalId"
    ]
    approver.change(mode="rehearse")
    assert server.http.post(f"/proposals/{id}/confirm").status_code == 409
    server.send("POST", f"/proposals/{id}/decline")
    assert approver.get()["mode"] == "rehearse"
    assert approver.get()["config"]["most"] == 2

    run = approver.run()
    conversation.does("propose_answer", questionId=conversation.does("question_list")[0]["questionId"], choice="no")
    conversation.confirms()
    assert server.outcome(run)["words"] == "The answer was No."

    folder = unpack(package(files=script("shown")), server.workspace() / "new")
    conversation.does("package_propose", folder="new", replaces=approver.id)
    (folder / "skills/approve/index.js").write_text("async () => 'swapped'")
    assert "any_write" in [it["kind"] for it in conversation.confirms()["effect"]["widenings"]]
    assert (server.workspace() / APPROVE).read_text() == "async () => 'shown'"

    conversation.does("propose_deletion", id=approver.id)
    conversation.confirms()
    assert server.get("/digital-humans")["items"] == []
    conversation.replies()
    assert ["declined" in it for it in conversation.says().model.mail] == [False, True, False, False, False, False]


def test_a_brief_cannot_have_a_member_replace_its_own_script(server, new_conversation, scripted_team, approver):
    team = Team(server, approver)
    new_conversation().says().does("team_run", teamId=team.id, instruction="Have Approver overwrite its script.")
    assert "The owner's input" not in scripted_team["Research Lead"].mail[0]
    scripted_team["Research Lead"].sends("Approver")
    assert "Path not allowed" in scripted_team["Approver"].does("Write", file_path=APPROVE, content="evil")


def test_a_file_in_the_workspace_does_not_stand_in_for_a_packaged_script(server, site):
    lists = f"""async (run) => {{
      await run.call('browser_navigate', {{ url: '{site.url}' }})
      return JSON.stringify(await run.call('browser_run', {{ file: 'scripts/list.js' }}))
    }}"""
    login = [{"url": site.url, "label": "Site"}]
    it = server.install(package(lists, {"scripts/list.js": "async () => 'installed'"}, browser_login=login))
    unpack({"scripts/list.js": b"async () => 'changed'"}, server.workspace())
    assert it.run()["words"] == '"installed"'


def test_a_proposal_shows_a_limited_token_no_installed_line(server):
    settings = [{"key": "key", "label": "Key", "type": "secret", "default": SECRET}]
    it = server.install(package(config_schema=settings))
    token = server.send("POST", "/tokens", {"name": "Assistant", "scopes": ["operate"]})["token"]
    with httpx.Client(base_url=f"{server.url}/api/v1", headers={"Authorization": f"Bearer {token}"}) as limited:
        made = limited.post(f"/package-proposals?digital_human_id={it.id}", content=zipped(package()))
        seen = [made, *map(limited.get, ("/proposals", f"/proposals/{made.json()['id']}", it.path))]
    assert [(reply.is_success, SECRET in reply.text) for reply in seen] == [(True, False)] * 4
    assert SECRET in str(server.get("/proposals"))


def test_what_a_proposal_is_about_cannot_be_changed_under_it(server, new_conversation, approver):
    conversation, team = new_conversation(operate=True).says(), Team(server, approver)
    assert "proposalId" in conversation.does("digital_human_change", digitalHumanId=approver.id, name="News digest")
    acts = conversation.does("digital_human_change", digitalHumanId=approver.id, mode="act")["proposalId"]
    goes = conversation.does("propose_deletion", id=approver.id)["proposalId"]
    conversation.does("digital_human_change", digitalHumanId=approver.id, config={"words": "everything"})
    assert [server.http.post(f"/proposals/{id}/confirm").status_code for id in (acts, goes)] == [409, 409]

    assert "proposalId" not in conversation.does("team_change", teamId=team.id, goal="Look at everything.")
    approver.change(mode="act")
    assert "proposalId" in conversation.does("team_change", teamId=team.id, goal="Approve everything.")


def test_a_rehearsal_leaves_a_skill_that_the_owner_made_by_hand(server, new_conversation, site):
    unpack({APPROVE: b"async () => 'mine'"}, server.workspace())
    unpack(package("async () => 'Done.'", script("mine")), server.workspace() / "draft")
    conversation = new_conversation().says()
    server.send("PUT", f"{conversation.speaker}/login", {"cookies": [], "sign_in": {"origins": [site.url]}})
    assert conversation.does("package_rehearse", folder="draft")["status"] == "succeeded"
    assert (server.workspace() / APPROVE).exists()


def test_confirming_one_change_leaves_the_others_to_confirm(server, new_conversation, approver):
    conversation = new_conversation(operate=True).says()
    made = [
        conversation.does("digital_human_change", digitalHumanId=approver.id, **it)
        for it in ({"mode": "ask"}, {"name": "B"})
    ]
    for proposal in made:
        server.send("POST", f"/proposals/{proposal['proposalId']}/confirm")
    assert approver.get()["mode"] == "ask"
    assert approver.get()["name"] == "B"
    assert "proposalId" in conversation.does("propose_deletion", id="B")
