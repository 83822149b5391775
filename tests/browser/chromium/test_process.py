import asyncio
import shlex

from deskhand_browser.chromium.process import diagnose_browser
from deskhand_service.chromium import find_chromium
from deskhand_service.settings import Settings


def test_chromium_is_given_no_variable_that_may_be_a_secret(tmp_path, monkeypatch):
    given, wrapper = tmp_path / "given", tmp_path / "chromium"
    wrapper.write_text(f'#!/bin/sh\nenv > {shlex.quote(str(given))}\nexec {find_chromium(None) or "true"} "$@"\n')
    wrapper.chmod(0o700)
    for name in ("POSTGRES_PASSWORD", "OPENAI_API_KEY", "DESKHAND_TOKEN"):
        monkeypatch.setenv(name, "do-not-tell")
    monkeypatch.setenv("LC_PAPER", "C")

    asyncio.run(diagnose_browser(Settings(browser=str(wrapper))))

    assert "LC_PAPER=C" in given.read_text()
    assert "do-not-tell" not in given.read_text()
