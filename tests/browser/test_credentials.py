"""Where credentials may go, and when a login ends."""

import base64
import json
import random
from datetime import UTC, datetime
from types import SimpleNamespace
from urllib.parse import quote, quote_plus

import pytest

from deskhand_browser.signing_in.confinement import Confinement
from deskhand_browser.storage.login_end import end_of
from deskhand_contracts.logins import Credentials, StorageState
from deskhand_contracts.requests import WebRequest

OWN, PLAIN, OTHER = "https://oa.example.com", "http://oa.example.com", "https://cdn.example.net"
END = 1_900_000_000


def confined(password="s3cret word", **more):
    credentials = Credentials(url=f"{OWN}/login", username="clerk", password=password)
    return Confinement(credentials, **{"forms": set(), "receivers": set(), "typed_at": {OWN}} | more)


def paused(method, url, body=""):
    request = WebRequest(method, url, body=body.encode())
    return SimpleNamespace(request=lambda: request, headers={}, event={"resourceType": "XHR"}, is_a_tabs_page=False)


def test_they_never_go_from_https_to_http_even_if_the_owner_once_did():
    confinement = confined(forms={PLAIN}, receivers={PLAIN})
    assert not confinement.may_type_at(PLAIN)
    assert not confinement.may_send(paused("POST", f"{PLAIN}/login", "pw=s3cret+word"))
    assert confinement.may_send(paused("POST", f"{OWN}/login", "pw=s3cret+word"))


def test_another_origin_may_serve_a_script_but_gets_no_spelling_of_the_password():
    chance = random.Random(1)
    for _ in range(200):
        password = "".join(chance.choices("abcXYZ019 &=+%/ß密", k=chance.randint(6, 20)))
        spelled = chance.choice([quote, quote_plus])(password, safe="")
        assert confined(password).may_send(paused("GET", f"{OTHER}/app.js"))
        assert not confined(password).may_send(paused("GET", f"{OTHER}/p.gif?v={spelled}")), password


def token(**claims):
    return "eyJhbGciOiJub25lIn0." + base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip("=") + ".x"


@pytest.mark.parametrize(
    ("cookies", "stored", "end"),
    [
        ({"sessionid": END, "csrftoken": END + 9, "_ga": END + 9}, {}, END),
        ({"sessionid": END - 9, "remember_me": END}, {}, END),
        ({"sessionid": -1}, {}, None),
        ({}, {"jwt": token(sub="clerk", exp=END)}, END),
        ({}, {"jwt": token(exp=END), "refresh_token": "r"}, None),
        ({}, {"jwt": "eyJx.eyJ.x"}, None),
    ],
)
def test_the_end_of_a_login(cookies, stored, end):
    state = {
        "cookies": [{"name": name, "value": "v", "domain": "x", "expires": at} for name, at in cookies.items()],
        "origins": [{"origin": OWN, "localStorage": [{"name": name, "value": it} for name, it in stored.items()]}],
    }
    assert end_of(StorageState.model_validate(state)) == (end and datetime.fromtimestamp(end, UTC))
