import os
import shutil
import subprocess
import sys

import pytest

from deskhand_service.chromium import find_chromium
from tests.browser.storage.test_profiles import visit, visitor
from tests.support.server import TOKEN
from tests.support.site import Reply
from tests.support.waiting import eventually


@pytest.fixture
def screen():
    if not (shutil.which("Xvfb") and shutil.which("xdotool") and find_chromium(None, windowed=True)):
        assert not os.environ.get("CI"), "Xvfb, xdotool or a full Chromium is not installed"
        pytest.skip("Needs Xvfb, xdotool and a full Chromium")
    with subprocess.Popen(["Xvfb", "-displayfd", "1"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as xvfb:
        yield {"DISPLAY": f":{int(xvfb.stdout.readline())}"}
        xvfb.terminate()


@pytest.mark.parametrize("finish", ["enter", "close"])
@pytest.mark.thorough
def test_a_person_signs_in_in_a_window(server, site, screen, finish):
    site.pages["/"] = "<form action='/in'><input name='user' autofocus></form><script>fetch('/shown')</script>"
    signed_in = "<script>sessionStorage.token = 'tab'; setTimeout(() => fetch('/done'), 1500)</script>"
    site.pages["/in"] = lambda request: Reply(signed_in, headers={"Set-Cookie": request.target.partition("?")[2]})
    helper = visitor(server, site)
    environment = os.environ | screen | {"DESKHAND_URL": server.url, "DESKHAND_TOKEN": TOKEN}

    def xdotool(*arguments):
        subprocess.run(["xdotool", *arguments], env=environment, check=True)

    command = [sys.executable, "-m", "deskhand_cli", "login", "Helper"]
    with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as login:
        try:
            eventually(lambda: site.seen("/shown"))
            # The window takes a moment to get the keyboard, so the person tries until it has.
            typing = ["mousemove", "300", "400", "key", "--delay", "100", "ctrl+a", "m", "e", "Return", "sleep", "1"]
            eventually(lambda: site.seen("/in") or xdotool(*typing))
            eventually(lambda: site.seen("/done"))
            if finish == "close":
                xdotool("key", "ctrl+w")
            said = login.communicate("\n" if finish == "enter" else "", timeout=60)[0]
        finally:
            login.kill()
    assert "signed in at 127.0.0.1" in said
    assert visit(helper, site, "document.cookie + ' ' + sessionStorage.token").endswith("e tab")


def test_without_a_screen_it_says_what_to_do(server, site):
    visitor(server, site)
    done = server.cli("login", "Helper", DESKHAND_BROWSER="/no/such/chromium")
    assert done.returncode == 1
    assert "--file" in done.stderr
