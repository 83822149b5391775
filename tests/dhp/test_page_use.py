import pytest
from hypothesis import given
from hypothesis import strategies as st

from deskhand_dhp.inspection.page_use import tokens_read_by

TOKEN = """document.querySelector('meta[name="csrf-token"]')"""
ONLY_REQUESTS = [
    "async () => (await fetch('/done')).json()",
    "async () => ({ items: await (await fetch('/done')).json() })",
    "async ({ id, page: { size = 10 } = {}, ...rest }) => fetch(`/a/${id}`, { body: JSON.stringify({ size, rest }) })",
    "async function (p) { try { for (const [a, b] of p.list) await fetch(a + b) } catch (e) { return e.message } }",
    "async (p) => { function one(it) { return it[p.field] } return p.items.map(one) ?? undefined }",
    "async () => { const headers = {}; headers['Accept'] = 'a'; return fetch('/', { headers }) }",
]
USES_THE_PAGE = [
    "document.body.innerText",
    "document.querySelector('#balance').value",
    "document.cookie",
    f"{TOKEN}.remove()",
    f"{TOKEN}.content = 'mine'",
    f"{TOKEN}.content += 'mine'",
    "window.orders",
    "await (await orders).json()",
    "this.orders",
    "orders.length",
    "({ orders })",
    "leaked = 1",
    "[leaked] = [1]",
    "({ leaked } = {})",
    "localStorage.token",
    "location.reload()",
    "eval(p.code)",
    "setTimeout(p.code)",
    "import(p.url)",
    "[].constructor.constructor(p.code)()",
    "p.all[p.a][p.b](p.code)()",
    "if (p.a) { const document = 1 }; return document.title",
    "[(() => { const orders = 1 })(), orders]",
    "((fallback = orders) => fallback)()",
    "fetch(",
]


@pytest.mark.parametrize("script", ONLY_REQUESTS)
def test_a_script_that_only_sends_requests_reads_no_token(script):
    assert tokens_read_by(script) == ()


@pytest.mark.parametrize("read", ["?.content ?? ''", ".getAttribute('content')", ".value === 'x'"])
def test_the_selector_of_a_token_is_given(read):
    assert tokens_read_by(f"async () => fetch('/', {{ body: {TOKEN}{read} }})") == ('meta[name="csrf-token"]',)


@pytest.mark.parametrize("use", USES_THE_PAGE)
def test_any_other_use_of_the_page_is_seen(use):
    assert tokens_read_by(f"async (p) => {{ {use} }}") is None


@given(st.sampled_from(USES_THE_PAGE), st.lists(st.sampled_from(ONLY_REQUESTS), max_size=3), st.integers(0, 3))
def test_harmless_code_around_a_use_of_the_page_does_not_hide_it(use, others, place):
    others.insert(place, f"() => {{ {use} }}")
    assert tokens_read_by(f"async (p) => [{', '.join(others)}]") is None
