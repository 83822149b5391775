"""The routes that scripts written for Halo call."""

import pytest

from tests.support.packages import ASKS, REPORTS, package


@pytest.fixture
def halo(server):
    def ask(method, path, body=None, status=200):
        reply = server.http.request(method, f"{server.url}/api/apps{path}", json=body)
        assert reply.status_code == status, reply.text
        assert reply.json()["success"] == (status == 200), reply.text
        return reply.json()["data" if status == 200 else "error"]

    return ask


@pytest.mark.parametrize(
    ("routine", "outcome", "text"),
    [
        (REPORTS, "useful", "Done."),
        (REPORTS.replace("run_complete", "run_skipped"), "noop", "Done."),
        ("async () => { throw new Error('No list') }", "error", "No list"),
    ],
)
def test_a_trigger_waits_for_the_outcome(server, halo, routine, outcome, text):
    it = server.install(package(routine))
    result = halo("POST", f"/{it.id}/trigger")
    assert set(result) == {"appId", "runId", "outcome", "durationMs", "finalText", "errorMessage"}
    assert result["outcome"] == outcome
    assert text in result["finalText"]
    assert bool(result["errorMessage"]) == (outcome == "error")


def test_an_escalation_is_listed_and_answered(server, halo):
    it, other = server.install(package(ASKS)), server.install(name="Other")
    run = it.run()
    assert [(app["spec"]["name"], app["status"]) for app in halo("GET", "")] == [
        ("Other", "active"),
        ("Helper", "waiting_user"),
    ]
    [entry] = halo("GET", f"/{it.id}/activity?type=escalation")
    assert entry["content"]["summary"] == "Go on?"
    assert entry["content"]["choices"] == ["Yes", "No"]

    respond = f"/escalation/{entry['id']}/respond"
    assert "no question" in halo("POST", f"/{other.id}{respond}", {"choice": "Yes"}, 404)
    assert "not one of the choices" in halo("POST", f"/{it.id}{respond}", {"choice": "Maybe"}, 422)
    assert halo("POST", f"/{it.id}{respond}", {"choice": "Yes"})["userResponse"]["choice"] == "Yes"
    assert server.outcome(run)["report"] == "The answer was Yes."
    assert "answered already" in halo("POST", f"/{it.id}{respond}", {"choice": "No"}, 409)


def test_a_refusal_has_halos_shape(server):
    reply = server.http.get(f"{server.url}/api/apps", headers={"Authorization": "Bearer wrong"})
    assert reply.status_code == 401
    assert reply.json()["success"] is False
