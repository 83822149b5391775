import json
import os
import shutil
from contextlib import closing

import httpx
import pytest
import yaml
from websockets.sync.client import connect

from benchmarks.replicas import FAULTS, campaign
from tests.support.deployment import PROGRAMS, SECRETS, Deployment, configured
from tests.support.packages import ROOT, package
from tests.support.processes import SERVICES
from tests.support.waiting import eventually

pytestmark = pytest.mark.skipif(
    not (os.environ.get("CI") or all(map(shutil.which, PROGRAMS))), reason="Needs docker-compose and nginx"
)


@pytest.fixture
def services(tmp_path):
    return yaml.safe_load(configured(tmp_path, SECRETS).stdout)["services"]


def test_only_the_proxy_has_a_port(services):
    assert [name for name, it in services.items() if "ports" in it or "container_name" in it] == ["proxy"]


def test_no_service_has_privileges(services):
    assert all(it["healthcheck"]["test"] and it["cap_drop"] == ["ALL"] for it in services.values())
    assert {it.get("user") for it in services.values() if "build" not in it} == {"postgres", "101"}
    assert "\nUSER 10001\n" in (ROOT / "Dockerfile").read_text()


def test_no_secret_has_a_default(tmp_path):
    for missing in SECRETS:
        refused = configured(tmp_path, {name: value for name, value in SECRETS.items() if name != missing})
        assert refused.returncode > 0
        assert "set it in .env" in refused.stderr


def test_each_service_can_read_the_companys_authorities_and_reach_the_host(tmp_path):
    made = configured(tmp_path, SECRETS | {"DESKHAND_CA_FILE": "/etc/company.pem"})
    for service in map(yaml.safe_load(made.stdout)["services"].get, SERVICES):
        assert service["environment"]["DESKHAND_CA_FILE"] == "/etc/company.pem"
        assert "/etc/company.pem:/etc/company.pem:ro" in service["volumes"]
        assert service["extra_hosts"] == ["host.docker.internal:host-gateway"]


def check_the_proxy(deskhand):
    def status(path):
        return httpx.get(deskhand.url + path, headers={"Authorization": "Bearer c"}).status_code

    hidden = ("/internal/openapi.json", "//internal/openapi.json", "/%69nternal/openapi.json", "/store/../internal")
    assert {status(path) for path in hidden} == {404}
    assert [status(path) for path in ("/sign-in", "/store/index.json", "/peers/versions", "/metrics")] == [200] * 3 + [
        401
    ]
    it = deskhand.install(package())
    hook = deskhand.send("POST", "/triggers", {"target_id": it.id, "type": "webhook"})
    assert httpx.post(hook["address"], json={}).status_code == 401
    deskhand.send("DELETE", it.path)


def check_the_live_view(deskhand, site):
    """Calls and viewers go to the two replicas in turn, and only one has the page."""
    site.pages["/sign-in"] = "<title>Sign in</title><input autofocus oninput='document.cookie = `typed=${value}`'>"
    it = deskhand.install(package(browser_login=[{"url": f"{site.url}/sign-in", "label": "Site"}]))
    view = f"{it.path}/live-views/{deskhand.send('POST', f'{it.path}/live-views', {})['id']}"
    for letter in "abcd":
        with connect(deskhand.send("POST", f"{view}/tickets")["url"].replace("http", "ws"), proxy=None) as socket:
            eventually(lambda: isinstance(said := socket.recv(30), str) and json.loads(said)["field"])
            socket.send(json.dumps({"do": "text", "text": letter}))
            assert eventually(lambda: isinstance(socket.recv(30), bytes))
    assert deskhand.send("POST", f"{view}/finish", {})["hosts"] == ["127.0.0.1"]
    deskhand.send("DELETE", it.path)


@pytest.mark.timeout(400)
@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
@pytest.mark.slow
def test_two_replicas_of_each_service_outlast_the_death_of_one_of_each(tmp_path, database_url, site):
    with closing(Deployment(tmp_path, database_url, 2, DESKHAND_TIMEZONE="UTC", DESKHAND_MAX_RUNS=5)) as deskhand:
        check_the_proxy(deskhand.up())
        check_the_live_view(deskhand, site)
        result = campaign(deskhand, site, count=10, spread=2)
    assert [result[fault] for fault in FAULTS] == [0] * 4
    assert result["runs"] == 10
    assert 1 <= result["runs taken over"] <= 5


@pytest.mark.timeout(400)
@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
@pytest.mark.thorough
def test_replicas_that_hang_are_taken_over_like_those_that_die(tmp_path, database_url, site):
    with closing(Deployment(tmp_path, database_url, 2, DESKHAND_TIMEZONE="UTC", DESKHAND_MAX_RUNS=5)) as deskhand:
        result = campaign(deskhand.up(), site, count=10, spread=2, freezes=True)
        ended = {name: [it.process.poll() for it in both] for name, both in deskhand.replicas.items()}
    assert [result[fault] for fault in FAULTS] == [0] * 4
    assert {name: set(codes) for name, codes in ended.items()} == {name: {None, -9} for name in SERVICES}
