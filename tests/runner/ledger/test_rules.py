"""The guards' rules that need no I/O."""

import json
from urllib.parse import quote, urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deskhand_contracts import request_patterns
from deskhand_contracts.redaction import Redactor
from deskhand_contracts.requests import WebRequest
from deskhand_dhp.policy import Read, Verify
from deskhand_runner.ledger.items import canonical
from deskhand_runner.ledger.outcomes import Unreadable, read_back
from deskhand_runner.ledger.report import code

URL = "https://oa.invalid/api"


def only_reads(request, reads):
    return request_patterns.is_read(request_patterns.Sent(request), reads)


def post(body="", url=URL, kind=""):
    return WebRequest("POST", url, body.encode(), kind)


def multipart(boundary, **fields):
    parts = [f'--{boundary}\r\nContent-Disposition: form-data; name="{n}"\r\n\r\n{v}\r\n' for n, v in fields.items()]
    return post("".join(parts) + f"--{boundary}--\r\n", kind=f"multipart/form-data; boundary={boundary}")


def test_a_fingerprint_ignores_tokens_and_order_and_nothing_else():
    same = [
        post('{"id": 7, "op": "ok", "csrf": "a"}', f"{URL}?_=1"),
        post("op=ok&%40csrf=b&id=7"),
        multipart("x", id=7, op="ok", authenticity_token="c"),
    ]
    other = [
        post("op=ok&id=8"),
        post("op=ok&id=7", f"{URL}?all=1"),
        post("op=ok&id=7&taskToken=1"),
        post("[7]"),
        post("op=ok&id=7&requestId=1"),
    ]
    assert len({request.fingerprint for request in same}) == 1
    assert len({request.fingerprint for request in same + other}) == 6


@pytest.mark.parametrize(
    ("request_", "is_read"),
    [
        (post('{"op": "search", "page": 2}', f"{URL}/a?_t=1"), True),
        (post("op=search", f"{URL}/a"), True),
        (post('{"op": "approve"}', f"{URL}/a"), False),
        (post('{"op": "approve", "op": "search"}', f"{URL}/a"), False),
        (post("op=search&op=approve", f"{URL}/a"), False),
        (post('[{"op": "search"}, {"op": "approve"}]', f"{URL}/a"), False),
        (post('{"x": {"op": "search"}}', f"{URL}/a"), False),
        (post("op=search", f"{URL}/..%2Fapprove"), False),
        (post("op=search", f"https://other.invalid/?{URL}/a"), False),
        (WebRequest("DELETE", f"{URL}/a", b"op=search"), False),
    ],
)
def test_what_a_read_covers(request_, is_read):
    assert only_reads(request_, [Read(url=f"{URL}/*", body={"op": "search"})]) == is_read


@given(st.dictionaries(st.text("abop_", min_size=1), st.text() | st.integers()), st.booleans())
def test_a_request_is_covered_by_the_read_drafted_from_it(fields, as_form):
    request = post(urlencode(fields) if as_form else json.dumps(fields), f"{URL}?page=1&kind=list")
    assert only_reads(request, [request.as_read()])
    assert not only_reads(post(request.body.decode(), f"{URL}?page=1&kind=approve"), [request.as_read()])


@given(
    st.binary() | st.text('{}[]":,=&a1\\ud8').map(str.encode), st.sampled_from(["", "multipart/form-data; boundary=a"])
)
def test_any_body_can_be_judged_and_shown(body, kind):
    request = WebRequest("POST", URL, body, kind)
    assert len(request.fingerprint) == 32
    assert isinstance(request.shown_body, str)
    assert not only_reads(request, [Read(url=URL, body={"op": "search"})])


def test_what_looks_like_a_credential_is_not_shown_or_kept_in_a_rule():
    for request in (
        post('[{"user": {"password": "hunter2"}}]'),
        post("pwd=hunter2&a=b", f"{URL}?access_token=hunter2"),
    ):
        assert "hunter2" not in request.shown_body + request.shown_url + request.as_read().model_dump_json()


@given(st.integers(0, 10**40))
def test_a_number_is_one_item_in_every_spelling_and_no_other_numbers(n):
    spellings = [n, f"00{n}", f" +{n}.0\n", f"{n}e0", f"{n}\u200b", "".join(f"%{ord(c):x}" for c in str(n))]
    assert set(map(canonical, spellings)) == {str(n)}


@given(st.text())
def test_any_key_has_a_spelling_that_ignores_outer_space(text):
    assert canonical(f" {text}\t") == canonical(text)


@pytest.mark.parametrize(
    "result", [None, "Signed out", {"success": False, "items": []}, {"items": None}, {"items": [{"other": 1}]}]
)
def test_a_list_that_cannot_be_read_confirms_no_absence(result):
    assert isinstance(
        read_back(Verify(script="a.js", list="items", field="id", expect="absent"), result, ["7"]), Unreadable
    )


@given(st.text(min_size=4))
def test_a_secret_is_hidden_in_its_usual_encodings(secret):
    hidden = Redactor({secret: "\0"})
    assert {
        hidden.text(spelling)
        for spelling in (secret, quote(secret, safe=""), quote(secret, safe="@/:"), json.dumps(secret)[1:-1])
    } == {"\0"}


@given(st.text())
def test_text_from_a_page_cannot_break_out_of_its_code_span(text):
    assert code(text).count("`") == 2
    assert "\n" not in code(text)


@pytest.mark.parametrize(
    ("listing", "next_page", "approval"),
    [
        ('{"head": {"op": "list", "page": 1}}', '{"head": {"op": "list", "page": 2}}', '{"head": {"op": "approve"}}'),
        ('{"fn": 1, "pageNo": 1}', '{"fn": 1, "pageNo": 2}', '{"fn": 2, "pageNo": 1}'),
    ],
)
def test_a_drafted_read_covers_the_next_page_and_no_other_operation(listing, next_page, approval):
    reads = [post(listing, f"{URL}?page=1").as_read()]
    assert only_reads(post(next_page, f"{URL}?page=2"), reads)
    assert not only_reads(post(approval, f"{URL}?page=1"), reads)
    assert not only_reads(post(listing, f"{URL}?page=1&action=delete"), reads)


def test_a_key_of_two_parts_is_read_back_by_both():
    verify, lines = Verify(script="a.js", field=["id", "line"]), [{"id": "P", "line": 1}]
    assert [read_back(verify, lines, ["P", line]) for line in "12"] == ["confirms", "contradicts"]


def test_a_session_id_in_the_path_is_not_shown_or_kept_in_a_rule():
    held, later = (post("op=list", f"{URL};jsessionid={id};view=all") for id in ("first-id", "second-id"))
    assert "first-id" not in held.shown_url + held.as_read().url
    assert only_reads(later, [held.as_read()])
    assert not only_reads(post("op=list", f"{URL};jsessionid=x;view=one"), [held.as_read()])
