import json
from urllib.parse import quote, urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deskhand_contracts.request_patterns import Sent, action_of, is_a_write, is_read
from deskhand_contracts.requests import WebRequest
from deskhand_dhp.policy import Action, Read

SITE = "https://desk.example.com"
FORM, JSON = "application/x-www-form-urlencoded", "application/json"
MUTATION = "mutation Approve($id: ID!) { approve(id: $id) { ok } }"
REFUSED, OTHER = "refused", "another kind"


def action(url, body=None, name="Act", **more):
    return Action(name=name, request={"url": SITE + url, "body": body, **more})


def request(url, body="", method="POST", kind=None, **headers):
    is_json = not isinstance(body, str)
    data = json.dumps(body) if is_json else body
    kind = kind or (JSON if is_json else FORM)
    return WebRequest(
        method, SITE + url, data.encode(), kind, headers={k.replace("_", "-"): v for k, v in headers.items()}
    )


def multipart(*parts):
    body = "".join(f"--B\r\nContent-Disposition: form-data; {head}\r\n\r\n{value}\r\n" for head, value in parts)
    return request("/do", f"{body}--B--\r\n", kind="multipart/form-data; boundary=B")


def items(sent, *actions, forged=True):
    match = action_of(Sent(sent, may_be_forged=forged), actions)
    return OTHER if match is None else REFUSED if match.fault else [*match.items]


IN_THE_PATH = action("/issues/{item}/comments", {"status": "close"})
IN_THE_BODY = action("/do", {"op": "approve", "id": "{item}"})
A_LINK = action("/post.php?post={item}&action=trash", method="GET")
BY_GRAPHQL = action("/graphql", {"operationName": "Approve", "variables": {"id": "{item}"}})


def graphql(query=MUTATION, **variables):
    return {"operationName": "Approve", "query": query, "variables": variables}


@pytest.mark.parametrize(
    ("declared", "sent", "expected"),
    [
        (IN_THE_PATH, request("/issues/2/comments", "content=&_csrf=abc&status=close"), ["2"]),
        (IN_THE_PATH, request("/issues/%32/comments", "%73tatus=close"), ["2"]),
        (IN_THE_PATH, request("/issues/2/comments", "content=Hello&_csrf=abc"), OTHER),
        (IN_THE_BODY, request("/do", {"op": "approve", "id": 7}), ["7"]),
        (IN_THE_BODY, request("/do", "op=approve&id=7&id=8"), ["7", "8"]),
        (IN_THE_BODY, request("/do", '{"op":"approve","id":7,"id":8}', kind=JSON), ["7", "8"]),
        (IN_THE_BODY, request("/do", [{"op": "approve", "id": 7}, {"op": "approve", "id": 8}]), ["7", "8"]),
        (IN_THE_BODY, multipart(('name="op"', "approve"), ('name="id"', "7")), ["7"]),
        (
            action("/do", {"a": {"b": [{"id": "{item}"}]}}),
            request("/do", {"a": {"b": [{"id": 1}, {"id": 2}]}}),
            ["1", "2"],
        ),
        (action("/do", {"issue": {"id": "{item}"}}), request("/do", "issue%5Bid%5D=4"), ["4"]),
        (action("/do", {"data": {"id": "{item}"}}), request("/do", urlencode({"data": '{"id":4}'})), ["4"]),
        (action("/do", ["{item}"]), request("/do", [3, 4]), ["3", "4"]),
        (
            action("/labels?issue_ids={item}", {"action": "attach"}),
            request("/labels?issue_ids=1,2", "action=attach&id=9"),
            ["1", "2"],
        ),
        (
            action("/index.php?rest_route=/posts/{item}&*"),
            request("/index.php?rest_route=%2Fposts%2F9&_locale=user", {}),
            ["9"],
        ),
        (action("/posts/{item}", method="PUT"), request("/posts/9", {}, X_HTTP_Method_Override="PUT"), ["9"]),
        (A_LINK, request("/post.php?_wpnonce=a1&action=trash&post=1", method="GET"), ["1"]),
        (A_LINK, request("/post.php?post=1&action=edit", method="GET"), OTHER),
        (
            action("/edit.php?action=spam&ids[]={item}&*", method="GET"),
            request("/edit.php?s=&ids%5B%5D=2&action=spam&ids%5B%5D=3", method="GET"),
            ["2", "3"],
        ),
        (
            action("/edit.php?*action=spam*ids[]={item}*", method="GET"),
            request("/edit.php?s=&action=spam&ids[]=2&ids[]=3&x=1", method="GET"),
            ["2", "3"],
        ),
        (BY_GRAPHQL, request("/graphql", graphql(id="A1")), ["A1"]),
        (
            action("/graphql", {"query": 'mutation { close(id: "{item}") }'}),
            request("/graphql", {"query": 'mutation { close(id: "5") }'}),
            ["5"],
        ),
        (action("/do", {"ids": "{item}"}), request("/do", "ids[]=&ids[]=11"), ["11"]),
        (action("/do?op=save", {"op": "close", "id": "{item}"}), request("/do?op=save", "op=close&id=5"), ["5"]),
        (action("/check-in"), request("/check-in", "day=1"), []),
    ],
)
def test_the_items_are_read_from_the_request(declared, sent, expected):
    assert items(sent, declared) == expected


@pytest.mark.parametrize(
    ("declared", "sent"),
    [
        (IN_THE_PATH, request("/issues/2/comments", "status=close&status=reopen")),
        (IN_THE_PATH, request("/issues/2/comments?status=reopen", "status=close")),
        (IN_THE_PATH, request("/issues/2%2F..%2F3/comments", "status=close")),
        (IN_THE_PATH, request("/issues/%2532/comments", "status=close")),
        (IN_THE_PATH, request("/issues/2,3/comments", "status=close")),
        (IN_THE_PATH, request("/issues/2;x/comments", "status=close")),
        (IN_THE_PATH, request("/issues/2/comments", "status=close", X_HTTP_Method_Override="DELETE")),
        (IN_THE_PATH, request("/issues/2/comments", "status=close&_method=delete")),
        (IN_THE_PATH, request("/issues/2/comments", "status=close", Content_Encoding="gzip")),
        (IN_THE_BODY, request("/do", "op=approve&id=7,8")),
        (IN_THE_BODY, request("/do", "op=approve&id=7+8")),
        (IN_THE_BODY, request("/do", "op=approve&id=7&id=7")),
        (IN_THE_BODY, request("/do", "op=approve&id=7&ID=8")),
        (IN_THE_BODY, request("/do", "op=approve&id=7&+id=8")),
        (IN_THE_BODY, request("/do", "op=approve&id=7&id[gt]=0")),
        (IN_THE_BODY, request("/do", "op=approve&id=7&x=1;id=8")),
        (IN_THE_BODY, request("/do", "op=approve&id=")),
        (IN_THE_BODY, request("/do?id=8", "op=approve&id=7")),
        (IN_THE_BODY, request("/do", '{"op":"approve","id":7,"x":"&op=approve&id=8&"}', kind=FORM)),
        (IN_THE_BODY, request("/do", "op=approve&id=7", kind=JSON)),
        (IN_THE_BODY, request("/do", "op=approve&id=7", kind=f"{FORM}; charset=ibm037")),
        (IN_THE_BODY, request("/do", [{"op": "approve", "id": 7}, {"op": "approve", "all": True}])),
        (IN_THE_BODY, request("/do", {"op": "approve", "id": list(range(1, 502))})),
        (IN_THE_BODY, multipart(('name="op"', "approve"), ('name="id"', "7"), ('name="x"; name="id"', "8"))),
        (
            BY_GRAPHQL,
            request("/graphql", graphql("mutation Approve($id: ID!) { a: approve(id: $id) b: approve(id: 2) }", id=1)),
        ),
        (BY_GRAPHQL, request("/graphql", graphql("mutation Approve { approve(id: 2) { ok } }", id=1))),
        (BY_GRAPHQL, request("/graphql", graphql("mutation Approve($id: ID) { approve(id: 2, note: $id) }", id=1))),
        (
            BY_GRAPHQL,
            request(
                "/graphql",
                graphql("mutation Approve($id: ID) { ...F } fragment F on Mutation { approve(id: $id) }", id=1),
            ),
        ),
    ],
)
def test_what_a_server_could_read_otherwise_is_refused(declared, sent):
    assert items(sent, declared) == REFUSED


@pytest.mark.parametrize(
    "url", ["/go.php?do=x&n=1&more=1", "/GO.php/extra?do=X&n=1", "//go.php?n[]=1&do=x", "/%67o.php?do=x&n=1"]
)
def test_a_link_that_only_resembles_an_action_is_still_a_write(url):
    assert not is_a_write(request(url, method="GET"))
    assert is_a_write(request(url, method="GET"), [action("/go.php?do=x&n={item}", method="GET")])


def test_a_form_that_is_sent_as_a_link_is_a_write_and_the_items_own_page_is_not():
    assert is_a_write(request("/do?op=frob&id=1", method="GET"), [action("/do", {"op": "frob", "id": "{item}"})])
    assert not is_a_write(request("/do?id=1", method="GET"), [action("/do", {"id": "{item}"})])


def test_of_two_actions_at_one_address_the_one_that_names_more_is_meant():
    actions = [action("/issues/{item}/comments", name="Comment"), IN_THE_PATH]
    assert action_of(Sent(request("/issues/2/comments", "content=Hi&status=close")), actions).action == "Act"
    assert action_of(Sent(request("/issues/2/comments", "content=Hi")), actions).action == "Comment"


@pytest.mark.parametrize("body", ["Status=close", "status=Close"])
def test_a_close_in_another_spelling_does_not_pass_as_a_comment(body):
    assert (
        items(request("/issues/2/comments", body), action("/issues/{item}/comments", name="Say"), IN_THE_PATH)
        == REFUSED
    )


def test_a_mutation_in_the_address_does_not_pass_as_the_bodys_query():
    sent = Sent(request("/graphql?%71uery=mutation%7Bb%7D", {"query": "{ a }"}))
    assert not is_read(sent, [Read(url=f"{SITE}/graphql?*", only="queries")])


@pytest.mark.limit("request_patterns.MAX_ITEMS", "ambiguity.MAX_ITEM_CHARACTERS")
@pytest.mark.parametrize(
    ("id", "is_read"), [([*range(500)], True), ([*range(501)], False), ("7" * 2000, True), ("7" * 2001, False)]
)
def test_the_number_and_length_of_items_are_limited(id, is_read):
    assert (items(request("/do", {"op": "approve", "id": id}), IN_THE_BODY) != REFUSED) == is_read


def test_a_field_that_was_never_seen_makes_another_kind_if_it_gives_an_order_or_code_sent_it():
    comment = action("/issues/{item}/comments", other_fields=["content"])
    assert items(request("/issues/2/comments", "content=Hi&status=close"), comment, forged=False) == OTHER
    assert items(request("/issues/2/comments", "content=Hi&files=a1"), comment, forged=False) == ["2"]
    assert items(request("/issues/2/comments", "content=Hi&id=3"), comment, forged=True) == OTHER


@pytest.mark.parametrize(
    ("body", "passes"), [("", True), ("&post=yes", False), ("&post=1", False), ("&_method=DELETE", False)]
)
def test_a_read_at_an_actions_address_lets_nothing_through_that_could_be_the_action(body, passes):
    delete = action("/users/", {"action": "delete", "post": "yes", "id": "{item}"})
    read = Read(url=f"{SITE}/users/", body={"action": "delete"})
    assert is_read(Sent(request("/users/", f"action=delete&id=1{body}")), [read], [delete]) == passes


@pytest.mark.parametrize(
    ("body", "passes"),
    [
        ({"query": "query List { items { id } }", "variables": {}}, True),
        ([{"query": "{ a }"}, {"query": "{ b }"}], True),
        ({"query": MUTATION}, False),
        ({"query": "query A { a } mutation B { b }", "operationName": "B"}, False),
        ([{"query": "{ a }"}, {"extensions": {"persistedQuery": {}}}], False),
        ({"query": "{ a }", "id": "stored"}, False),
        ('{"query":"mutation { b }","query":"{ a }"}', False),
    ],
)
def test_a_rule_for_queries_lets_no_mutation_through(body, passes):
    assert is_read(Sent(request("/graphql", body, kind=JSON)), [Read(url=f"{SITE}/graphql", only="queries")]) == passes


IDS = st.lists(st.from_regex(r"[A-Za-z]{0,3}-?[0-9]{1,6}", fullmatch=True), min_size=1, max_size=5, unique=True)


@given(IDS, st.text(max_size=30), st.booleans())
def test_any_note_and_any_encoding_leave_the_items_as_they_are(ids, note, escapes_all):
    def escaped(text):
        return "".join(f"%{byte:02X}" for byte in text.encode()) if escapes_all else quote(text, safe="")

    fields = [("note", note), ("op", "approve"), *(("id", id) for id in ids)]
    form = "&".join(f"{escaped(name)}={escaped(value)}" for name, value in fields)
    assert items(request("/do", form), IN_THE_BODY) == ids
    assert items(request("/do", {"note": note, "op": "approve", "id": ids}), IN_THE_BODY) == ids


@given(st.text('/.%2fe;?&=idop[]7,{}"', max_size=30), st.text('&=;[]{}":,idop78 approve', max_size=60))
def test_no_request_makes_the_matching_fail(path, body):
    for declared in (IN_THE_PATH, IN_THE_BODY, A_LINK, BY_GRAPHQL):
        found = items(request(f"/do{path}", f"op=approve&{body}"), declared)
        assert found in (OTHER, REFUSED) or not any("," in item or not item for item in found)
