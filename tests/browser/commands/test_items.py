"""`browser_items` and `target`."""

import json
import threading

import pytest

from deskhand_browser.commands import list_pages, targets
from tests.support.site import Reply

pytestmark = pytest.mark.reuses_server

THINGS = {"T-7": "Paper", "T-8": "Ink", "T-9": "Stamps"}


def each(template):
    return "".join(template.format(id=id, n=id[2:], thing=thing) for id, thing in THINGS.items())


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(targets, "APPEAR_SECONDS", 0)
    monkeypatch.setattr(list_pages, "DRAW_SECONDS", 0)


@pytest.fixture
def items(driver, site):
    def items(page, **args):
        site.pages["/"] = page
        result = driver.does("browser_items", url=site.url, **args).partition("\nNote:")[0]
        return result if result.startswith("Error") else json.loads(result)

    return items


def ids(items):
    return [item["id"] for item in items]


def test_it_finds_the_list_however_it_is_drawn(items):
    menu = "<nav><a href=/page/1>Home</a> <a href=/page/2>Help</a></nav><aside><a href=/r/8>Last seen</a></aside>"
    for page, wanted in {
        f"<table><tr><th>No<th>Amount<th>What{each('<tr><td>{n}<td>1{n}0<td>{thing}')}</table>": "789",
        f"<table>{each('<tr><td>{thing}<td>{id}')}</table>": THINGS,
        each("<div class=c><a href=/r/{n}>{thing}</a><p>Wanted</p></div>"): "789",
        f"<ul>{each('<li data-id={id}>{thing} <button>Pay</button>')}</ul>": THINGS,
        each("<article><a href=/t/{thing}-is-needed/{n}>{thing} is needed</a></article>"): "789",
        f"<table>{each('<tr><td>{thing}<td>open')}</table>": THINGS.values(),
    }.items():
        found = items(menu + page)
        assert ids(found) == [*wanted], page
        assert "Ink" in found[1]["text"]


def test_an_item_has_its_labelled_text_and_a_link_that_does_not_act(items, site):
    row = "<tr><td><a href=/delete?id={n}>Delete it for good</a><td><a href=/r?id={n}>{thing}</a> <button>Pay</button>"
    [first, *_] = items(f"<table><tr><th><th>What{each(row)}</table>")
    assert first == {"id": "7", "text": "Delete it for good\nWhat:\tPaper", "url": f"{site.url}/r?id=7"}


def test_it_goes_through_pages_that_a_script_turns_or_adds(items):
    draw = """<script>let page = 0
    const rows = () => [1, 2].map((n) => `<li><a href=/r/${page * 2 + n}>Request</a>`).join('')
    const next = () => { page++; list.innerHTML %s rows(); more.disabled = page === 2 }
    list.innerHTML = rows()</script>"""
    for button, how in (("Next ›", "="), ("Load more", "+=")):
        assert ids(items(f"<ul id=list></ul><button id=more onclick=next()>{button}</button>{draw % how}")) == [
            *"123456"
        ]


def test_it_scrolls_a_list_that_holds_only_the_rows_in_view(items):
    page = """<div id=box style="height: 200px; overflow: auto"><div id=all style="height: 1500px; position: relative">
    </div></div><script>const draw = () => { const first = Math.floor(box.scrollTop / 50)
      all.innerHTML = [0, 1, 2, 3, 4].map((n) => first + n).filter((n) => n < 30).map((n) =>
        `<div data-id=${n + 1} style="position: absolute; top: ${n * 50}px; height: 50px">Request</div>`).join('') }
    box.addEventListener('scroll', draw); draw()</script>"""
    assert ids(items(page)) == [str(n) for n in range(1, 31)]


def test_it_reads_a_list_in_a_frame(items, site):
    site.pages["/inner"] = f"<ul>{each('<li><a href=/r/{n}>{thing}</a>')}</ul>"
    assert ids(items("<h1>Portal</h1><iframe src=/inner></iframe>")) == [*"789"]


def test_it_reads_json_across_its_pages(items, site):
    site.pages["/2"] = {"data": {"results": [{"id": 9, "title": "Stamps"}]}, "next": None}
    first = {"data": {"results": [{"id": 7, "title": "Paper", "url": "/r/7"}]}, "next": "/2"}
    assert items(first) == [
        {"id": "7", "text": "id:\t7\ntitle:\tPaper\nurl:\t/r/7", "url": f"{site.url}/r/7"},
        {"id": "9", "text": "id:\t9\ntitle:\tStamps", "url": None},
    ]
    assert items({"items": []}) == []
    assert "not logged in" in items({"error": "not logged in", "items": []})
    assert "more items" in items({"items": [{"id": 1}], "total": 40})


def test_it_keeps_to_the_list_under_a_heading(items):
    page = "<h2>Pending ({})</h2><table>{}</table><h2>Done</h2><table><tr><td><a href=/r/1>Old</a></table>"
    assert ids(items(page.format(3, each("<tr><td><a href=/r/{n}>{thing}</a>")), under="Pending")) == [*"789"]
    assert items(page.format(0, ""), under="Pending") == []
    assert items("<table><tr><td><a href=/r/1>Old</a></table>", under="Pending").startswith("Error")


def test_a_list_whose_data_or_next_page_did_not_come_is_an_error(items, site):
    site.pages |= {"/data": Reply("", 500), "/2": Reply("", 500)}
    assert "did not load whole" in items("<p>No requests.</p><script>fetch('/data')</script>")
    assert "HTTP 500" in items(f"<ul>{each('<li><a href=/r/{n}>{thing}</a>')}</ul><a href=/2>Next</a>")


@pytest.mark.limit("list_pages.MAX_ITEMS")
def test_a_list_with_too_many_items_is_refused(items):
    assert "more than 2,000 items" in items([{"id": n} for n in range(list_pages.MAX_ITEMS + 1)])


@pytest.mark.limit("list_pages.MAX_PAGES")
def test_a_list_with_too_many_pages_is_refused(items, site, monkeypatch):
    monkeypatch.setattr(list_pages, "MAX_PAGES", 2)
    assert "more than 2 pages" in items(lambda _: {"items": [{"id": len(site.requests)}], "next": "/"})


def test_a_target_is_found_by_its_whole_name_and_its_row(act_driver):
    buttons = "<button onclick=\"post('{id}')\">Pay</button><button onclick=\"post('all')\">Pay all</button>"
    for page in (
        f"<table>{each('<tr><td>{thing}<td>' + buttons)}</table>",
        each("<div><h3>{thing}</h3>" + buttons + "</div>"),
    ):
        act_driver.opens(page)
        act_driver.does("browser_click", target={"role": "button", "name": "pay", "near": "Ink"})
        assert "3 controls could be" in act_driver.does("browser_click", target={"name": "Pay"})
        assert "does not have" in act_driver.does("browser_click", target={"name": "Pa", "near": "Ink"})
        act_driver.says_yes = True  # To the repeat on the second page.
    assert act_driver.posted() == ["T-8", "T-8"]


def test_the_only_control_of_that_name_is_not_taken_for_another_rows(act_driver):
    for row in ("<tr><td>{}<td>Sales<td>{}", "<div class=card><h3>{}</h3><p>Sales</p>{}</div>"):
        rows = row.format("Paper", "<button onclick=post(1)>Pay</button>") + row.format("Ink", "paid")
        act_driver.opens(f"<table>{rows}</table>" if "<tr>" in row else rows)
        assert "does not have" in act_driver.does("browser_click", target={"name": "Pay", "near": "Ink"})
    assert act_driver.posted() == []


def test_fields_are_filled_by_their_targets(driver):
    driver.opens("<label>Name: <input></label><label><input type=checkbox> Urgent</label>")
    fields = [{"target": {"name": "Name"}, "value": "Ann"}, {"target": {"role": "checkbox"}, "value": True}]
    assert "(checked)" in driver.does("browser_fill", elements=fields)


def test_links_to_items_beside_an_empty_list_are_no_work(items):
    links = f"<ul>{each('<li><a href=/r/{n}>{thing}</a>')}</ul>"
    assert items(f"<p>No requests.</p><div><h3>Recently viewed</h3>{links}</div>", id=["href=/r/{item}"]) == []
    assert items(f"<h1>To approve</h1><p>No requests.</p><h3>Mine</h3>{links}", id=["href=/r/{item}"])[:5] == "Error"


def test_an_empty_box_or_a_broken_frame_is_no_empty_list(items, site):
    site.pages["/inner"] = Reply("Internal Server Error", 500)
    for page in (
        "<div id=app></div>",
        "<h1>Acme</h1><button>Continue with SSO</button><div id=toast></div>",
        "<p>暂无消息</p><iframe src=/inner></iframe>",
    ):
        assert items(page, id=["href=/r/{item}"])[:5] == "Error", page


def test_a_button_that_became_a_link_does_not_empty_the_list(items):
    page = f"<table>{each('<tr><td><a href=/r/{n}>{thing}</a><td><a href=# onclick=pay()>Pay</a>')}</table>"
    assert ids(items(page, offering=[{"role": "button", "name": "Pay"}])) == [*"789"]


@pytest.mark.slow
def test_a_next_page_that_is_still_on_its_way_does_not_end_the_list(items, site, monkeypatch):
    monkeypatch.setattr(list_pages, "DATA_SECONDS", 0)
    site.pages["/2"] = lambda _: (arrives.wait(60), {})[1]
    arrives = threading.Event()
    found = items(f"<ul>{each('<li><a href=/r/{n}>{thing}</a>')}</ul><button onclick=fetch('/2')>Next</button>")
    arrives.set()
    assert "next page" in found


def test_the_items_of_json_are_not_its_longest_list(items):
    answer = {"data": {"records": [{"id": 9}], "tabs": [{"id": 1}, {"id": 2}]}}
    assert ids(items(answer)) == ["9"]
    assert ids(items(answer, id=["json=data.tabs[].id"])) == ["1", "2"]


def test_an_items_page_keeps_the_facts_that_another_row_has_too(items, driver, site):
    site.pages["/r/7"] = "<p>Missing receipt</p><p>9,000.00</p><p>Ink for the printers</p>"
    rows = "<tr><td><a href=/r/7>Paper</a><td>-<td>1<tr><td><a href=/r/8>Ink for the printers</a><td>Missing receipt"
    [item, _] = items(f"<table>{rows}<td>9,000.00</table>")
    assert json.loads(driver.does("browser_read_item", item=item))["text"].endswith("Missing receipt\n9,000.00")
