import asyncio
import json

import httpx
import httpx2
import mcp
import pytest
from mcp.client.streamable_http import streamable_http_client

from tests.support.packages import REPORTS, package
from tests.support.scripted_team import Team
from tests.support.server import TOKEN


def with_a_client(server, token, work, **options):
    async def connect():
        async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=90) as http:
            transport = streamable_http_client(f"{server.url}/mcp", http_client=http)
            async with mcp.Client(transport, **options) as client:
                return await work(client)

    return asyncio.run(connect())


async def use(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    return f"Error: {result.content[0].text}" if result.is_error else json.loads(result.content[0].text)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_library_s_client_lists_runs_and_asks_and_even_the_owner_s_token_only_proposes(server, scripted_team, mode):
    it = server.install(package(REPORTS), name="Digest")
    team = Team(server, {"name": "Scout", "role": "Look."})
    scripted_team["Research Lead"].completes("Prices rose.")

    async def work(client):
        assert {one["name"] for one in await use(client, "digital_human_list")} == {"Digest", "Scout"}
        for started, words in (
            (await use(client, "digital_human_run", digitalHumanId="Digest"), "Done."),
            (await use(client, "team_run", teamId=team.id, instruction="Pricing."), "Prices rose."),
        ):
            assert (await use(client, "run_status", runId=started["runId"], wait=60))["report"] == words
        assert "runId" in await use(client, "run_status")
        assert "no such tool" in await use(client, "Bash", command="id")
        return await use(client, "digital_human_change", digitalHumanId=it.id, mode="act")

    proposal = with_a_client(server, TOKEN, work, mode=mode)
    assert it.get()["mode"] == "rehearse"
    assert server.get("/notifications")["items"][0]["path"] == f"/proposals/{proposal['proposalId']}"
    assert server.send("POST", f"/proposals/{proposal['proposalId']}/confirm")["proposer"] == "owner (MCP)"
    assert it.get()["mode"] == "act"


def test_a_token_gets_no_more_than_its_scopes_and_its_tie(server):
    own, other = (server.install(package(REPORTS), name=name) for name in ("Own", "Other"))
    others_run = other.run()["id"]
    token = server.send("POST", "/tokens", {"name": "Look", "scopes": ["read"], "tied_to": own.id})["token"]

    async def work(client):
        assert all(tool.annotations.read_only_hint for tool in (await client.list_tools()).tools)
        assert [one["name"] for one in await use(client, "digital_human_list")] == ["Own"]
        assert "no such tool" in await use(client, "digital_human_run", digitalHumanId=own.id)
        assert "works only for" in await use(client, "run_status", runId=others_run)

    with_a_client(server, token, work)
    signed = {"Authorization": f"Bearer {TOKEN}", "Accept": "application/json", "Content-Type": "application/json"}
    assert httpx.post(f"{server.url}/mcp", json={}).status_code == 401
    assert httpx.post(f"{server.url}/mcp", content=b"{", headers=signed).status_code == 400
    assert httpx.post(f"{server.url}/mcp", content=b" " * (2 << 20), headers=signed).status_code == 413
