"""Schemathesis over every operation of the OpenAPI document, on a server that has something of everything."""

import re
from contextlib import nullcontext, suppress
from itertools import cycle

import httpx
import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode, checks

from tests.support.peer_server import RawGuestClient
from tests.support.scripted_team import Team
from tests.support.seeded_server import seed, seed_teams

CHECKS = [checks.not_a_server_error, checks.content_type_conformance, checks.response_schema_conformance]
# What is not listed at the path before its id.
LISTED_AT = {"run_id": "/runs", "apps": "/digital-humans", "target_id": "/digital-humans"}
ADDRESSES = ("url", "base_url", "address", "link", "origin")


def kept_here(value, site):
    """Deskhand calls the addresses that it is given, so none may be left to chance."""
    if isinstance(value, dict):
        return {key: site.url if key in ADDRESSES and it else kept_here(it, site) for key, it in value.items()}
    return [kept_here(it, site) for it in value] if isinstance(value, list) else value


def real_ids(server, path):
    """For each of a path's parameters, the ids that exist. A random one would get no further than a 404."""
    found = {}
    for kind, name in re.findall(r"([\w-]+)/{(\w+)}", path):
        listed = server.http.get(LISTED_AT.get(name) or LISTED_AT.get(kind) or f"/{kind}")
        found[name] = [it["id"] for it in listed.json()["items"]] if listed.is_success else []
    return {name: cycle(ids) for name, ids in found.items() if ids}


def fuzz(server, site, operation, mode, examples, headers):
    ids, faults = real_ids(server, operation.path), []

    @given(operation.as_strategy(mode))
    @settings(max_examples=examples, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
    def call(case):
        case.path_parameters |= {name: next(real) for name, real in ids.items()}
        case.body, case.query = kept_here(case.body, site), {**case.query, "wait": 0}
        case.headers.pop("Authorization", None)
        try:
            case.validate_response(case.call(server.url, headers=headers, timeout=60), checks=CHECKS)
        except BaseExceptionGroup as failure:
            faults.append(f"{operation.label}: {failure.exceptions[0]} {case.query} {case.body}"[:1000])

    with suppress(Unsatisfiable) if mode == GenerationMode.NEGATIVE else nullcontext():  # It may take no input.
        call()
    return faults[:1]


@pytest.mark.timeout(400)
@pytest.mark.slow
def test_no_request_gives_a_server_error_a_hang_or_a_reply_that_is_not_documented(
    server, office, site, model, scripted_team, is_thorough
):
    server.restart(proxy=site.url)
    if is_thorough:
        seed(server, office, site, scripted_team)
    else:
        seed_teams(server, scripted_team, office.install_sample(server))
    guest = RawGuestClient(Team(server, "Clerk", name="Shared"), "Guest")
    model.rule = lambda _: "Done."
    document = schemathesis.openapi.from_dict(httpx.get(f"{server.url}/openapi.json").json())
    operations = sorted((it.ok() for it in document.get_all_operations()), key=lambda it: it.method == "delete")
    faults = []
    for operation in operations if is_thorough else operations[::4]:
        is_a_guests = operation.path.startswith("/peers/v1/team")
        headers = {"Authorization": (guest if is_a_guests else server.http).headers["Authorization"]}
        for mode in GenerationMode if is_thorough else [GenerationMode.POSITIVE]:
            faults += fuzz(server, site, operation, mode, 15 if is_thorough else 3, headers)
    assert faults == []
