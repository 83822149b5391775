from contextlib import closing

import httpx

from deskhand_cli.launcher.network import address_of, listen
from deskhand_cli.launcher.server import one_service
from deskhand_service.settings import Settings
from tests.support.waiting import FakeClock, InBackground


def test_the_registry_gives_news_for_ten_thousand_digital_humans(tmp_path):
    public, internal = listen("127.0.0.1", 0), listen("127.0.0.1", 0)
    settings = Settings(data=tmp_path, service_key="key")
    installed = {f"dh_{number:024}": {"digest": "0" * 64, "provenance": None} for number in range(10_000)}
    with closing(InBackground(lambda: one_service("registry", settings, FakeClock(), public, internal))):
        reply = httpx.post(
            f"{address_of(internal)}/internal/news",
            json={"installed": installed},
            headers={"Authorization": "Bearer key"},
            timeout=60,
        )
    assert reply.raise_for_status().json()["news"].keys() == installed.keys()
