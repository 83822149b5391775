import json
from urllib.parse import quote, urlencode

from hypothesis import given
from hypothesis import strategies as st

from deskhand_browser.live.recording.exchange import Exchange
from deskhand_browser.live.recording.scrubbing import scrubbed
from deskhand_browser.live.recording.secrets import Secrets
from deskhand_contracts.logins import StorageState
from deskhand_contracts.requests import WebRequest

URL = "https://oa.example.org/api"
ITEM = "0b6f3c1e-5d0a-4c59-9f3e-7a1d2c4b8e90"


def exchange(query="", body="", answer="", answer_headers=(), **headers):
    request = WebRequest("POST", f"{URL}?{query}", body.encode(errors="replace"))
    return Exchange("script", request, "https://oa.example.org/", headers, 200, list(answer_headers), answer)


def stored(store, name, value):
    return StorageState.model_validate({"origins": [{"origin": URL, store: [{"name": name, "value": value}]}]})


def written_down(*exchanges, login=None):
    secrets = Secrets()
    for it in exchanges:
        secrets.learn_from(it)
    secrets.learn_from_login(login or StorageState(cookies=[]))
    return scrubbed(secrets, list(exchanges))


ORIGINS = {
    "the cookie k": lambda it: (exchange(cookie=f"lang=en; k={quote(it, safe='')}"), None),
    "the cookie s": lambda it: (exchange(answer_headers=[("set-cookie", f"s={it}; HttpOnly")]), None),
    'input[name="fkey"]': lambda it: (exchange(answer=f'<input type=hidden name=fkey value="{it}">'), None),
    'meta[name="csrf-token"]': lambda it: (exchange(answer=f'<meta name="csrf-token" content="{it}">'), None),
    "csrfToken, as the text": lambda it: (exchange(answer=f"<script>var csrfToken = '{it}'</script>"), None),
    "data.accessToken of the answer": lambda it: (exchange(answer=json.dumps({"data": {"accessToken": it}})), None),
    "the header x-csrf": lambda it: (exchange(answer_headers=[("x-csrf", it)]), None),
    "localStorage['k']": lambda it: (exchange(), stored("localStorage", "k", it)),
    "as JSON, at user.token": lambda it: (
        exchange(),
        stored("sessionStorage", "s", json.dumps({"user": {"token": it}})),
    ),
}
USES = [
    lambda it: exchange(query=urlencode({"q": it, "id": ITEM})),
    lambda it: exchange(body=urlencode({"v": it, "id": ITEM})),
    lambda it: exchange(body=json.dumps({"head": {"v": it}, "id": ITEM})),
    lambda it: exchange(body=json.dumps({"id": ITEM}), authorization=f"Bearer {it}"),
    lambda it: exchange(body=json.dumps({"id": ITEM}), answer=json.dumps({"echo": it}), **{"x-app": it}),
]


@given(st.sampled_from(list(ORIGINS)), st.sampled_from(USES), st.text("abcXYZ0189+/=_-", max_size=300))
def test_a_secret_is_taken_out_wherever_it_is_sent_and_its_source_is_noted(source, use, tail):
    secret = f"Zq7Kw2Lp9Vn4Rt6M{tail}"
    origin, login = ORIGINS[source](secret)
    recorded = written_down(origin, use(secret), login=login)
    assert "Zq7Kw2Lp9V" not in str(recorded)
    assert [source in token.source for token in recorded[1].tokens] == [True]
    assert ITEM in recorded[1].url + recorded[1].body


def test_what_is_named_a_secret_is_hidden_even_if_its_source_is_unknown():
    bodies = ["user=me&password=hunter", '{"pwd": 123456, "sign": "ab12"}', "<a><Password>hunter</Password></a>"]
    bodies.append(json.dumps({"data": json.dumps({"apiKey": "ab12"}), "t": "eyJhbGciOiJIUzI1.eyJzdWIiOiIxMjM0.c2ln"}))
    for body in bodies:
        [it] = written_down(exchange(query="access_token=ab12;jsessionid=ab12", body=body, **{"x-auth": "ab12"}))
        assert not any(secret in it.model_dump_json() for secret in ("hunter", "123456", "ab12", "eyJ")), it


@given(st.text(), st.text(), st.text())
def test_whatever_a_page_sends_can_be_written_down(query, body, answer):
    [it] = written_down(exchange(query, body, answer, cookie=answer))
    assert json.loads(it.model_dump_json())["method"] == "POST"


def test_a_token_is_found_in_an_address_within_a_text_and_in_a_header_of_any_name():
    secret = "Zq7Kw2Lp9Vn4Rt6M"
    for it in [
        exchange(answer=json.dumps({"url": f"{URL}?access_token={secret}"})),
        exchange(query=urlencode({"next": f"/x?token={secret}"})),
        exchange(query=f"ticket=ST-{secret}"),
        exchange(answer_headers=[("location", f"{URL}?code={secret}")]),
        exchange(body=f'mutation {{ approve(password:"{secret}") }}'),
        exchange(answer=json.dumps({"data": secret}), **{"x-ticket": secret}),
    ]:
        assert secret not in written_down(it)[0].model_dump_json(), it
    assert "ticket=INC-20270104" in written_down(exchange(query="ticket=INC-20270104"))[0].url
