"""A step ends when what it set off has landed, and tells the model what has changed."""

import json
import time

import pytest

from tests.support.model import call, results_in
from tests.support.packages import package
from tests.support.site import Reply

pytestmark = pytest.mark.reuses_server

FILLER = "".join(f"<p>Paragraph {number} of a page that stays as it is." for number in range(20))


def after(seconds, reply):
    def answer(_):
        time.sleep(seconds)
        return reply

    return answer


REACTIONS = {
    "a slow write, then a form, then a redirect": "fetch('/slow', {method: 'POST'}).then(() => next.submit())",
    "a chain of reads": "fetch('/').then(() => fetch('/')).then(() => fetch('/later')).then(() => location = '/end')",
    "a timer after a write": "post('x').then(() => setTimeout(() => location = '/end', 600))",
    "a script that is loaded late": (
        "document.head.append(Object.assign(document.createElement('script'), {src: '/code'}))"
    ),
}


@pytest.mark.parametrize("kind", REACTIONS)
def test_a_click_returns_the_page_at_which_it_all_ends(act_driver, site, kind):
    site.pages |= {
        "/slow": after(3.5, "ok"),
        "/later": after(0.4, "Saved"),
        "/code": after(0.4, "location = '/end'"),
        "/forward": after(0.3, Reply(status=303, headers={"Location": "/end"})),
        "/end": after(0.3, "<p id=p><script>fetch('/later').then(async (it) => p.append(await it.text()))</script>"),
    }
    act_driver.opens(
        f"""<form id=next method=post action=/forward></form><button onclick="{REACTIONS[kind]}">Close</button>"""
    )
    assert act_driver.clicks("Close").endswith("/end>\nSaved")


def test_a_long_poll_and_a_clock_are_not_waited_for(act_driver, site):
    site.pages["/poll"] = site.hang
    act_driver.opens("""<button onclick="fetch('/poll')">Listen</button><script>fetch('/poll')
        const tick = () => setTimeout(tick, 100); tick()</script>""")
    assert act_driver.clicks("Listen").endswith("Nothing has changed on the page.")
    assert "still loading" not in act_driver.clicks("Listen")


def test_a_step_lasts_until_a_fade_that_the_page_waits_for_has_ended(act_driver):
    act_driver.opens("""<button id=b style="transition: opacity 0.5s" onclick="b.style.opacity = 0">Close</button>
        <script>b.addEventListener("transitionend", () => b.replaceWith("All done"))</script>""")
    assert "All done" in act_driver.clicks("Close")


def test_a_small_change_is_given_alone(act_driver):
    act_driver.opens(
        f"""<p><button onclick="this.parentNode.innerHTML = '<a href=/>Undo</a>'">Approve</button>{FILLER}"""
    )
    assert act_driver.clicks("Approve").split("\n") == [
        "Clicked e1.",
        "Changed on the page:",
        '[e2] link "Undo"',
        'Gone: button "Approve"',
    ]


def test_a_navigation_returns_the_page(act_driver, site):
    assert act_driver.does("browser_navigate", url=site.url).endswith(f'Home <{site.url}/>\nh1 "Home"')


@pytest.fixture
def visits(site):
    site.pages |= {f"/{name}": f"<title>{name}</title><p>Words of {name}" for name in "abc"}
    return {name: call("browser_navigate", url=f"{site.url}/{name}") for name in "abc"}


def test_a_page_that_is_out_of_date_leaves_a_short_result(act_driver, site, model):
    act_driver.opens("<title>First</title>" + FILLER)
    act_driver.opens("<p>Second", "/second")
    assert results_in(model.requests[-1])[1] == f"First <{site.url}/>\n[Out of date]"
    assert b"Paragraph" not in model.requests[-1].body


def test_every_page_of_one_reply_is_seen_once(act_driver, model, visits):
    model.will(visits["a"] + visits["b"])
    act_driver.ends()
    assert b"Words of a" in model.requests[-1].body


def test_the_page_of_another_tab_stays(act_driver, site, model, visits):
    act_driver.does("browser_navigate", url=f"{site.url}/a")
    act_driver.does("browser_new_page", url=f"{site.url}/b")
    act_driver.does("browser_navigate", url=f"{site.url}/c")
    assert [f"Words of {name}" in str(results_in(model.requests[-1])) for name in "abc"] == [True, False, True]


def test_only_the_last_result_differs_from_the_request_before(act_driver, model, visits):
    model.will(*visits.values())
    act_driver.ends()
    before, last = (request.json["messages"] for request in model.requests[-2:])
    assert last[: len(before) - 1] == before[:-1]


def test_anthropic_caches_up_to_the_page_that_will_be_dropped(server, drive, site, model, visits):
    helper = server.install(package(browser_login=[{"url": site.url, "label": "Site"}]))
    helper.change(model={"name": "anthropic:scripted", "base_url": model.url})
    driver = drive(helper)
    model.will(*visits.values())
    driver.ends()
    marked = ["cache_control" in json.dumps(message) for message in model.requests[-1].json["messages"]]
    assert marked == [False, False, False, False, True, False, True]
