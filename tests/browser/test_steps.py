"""A step ends when what it set off has landed, and tells the model what has changed."""

import time

import pytest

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
def test_a_click_returns_the_page_at_which_it_all_ends(clerk, site, kind):
    site.pages |= {
        "/slow": after(3.5, "ok"),
        "/later": after(0.4, "Saved"),
        "/code": after(0.4, "location = '/end'"),
        "/forward": after(0.3, Reply(status=303, headers={"Location": "/end"})),
        "/end": after(0.3, "<p id=p><script>fetch('/later').then(async (it) => p.append(await it.text()))</script>"),
    }
    clerk.opens(
        f"""<form id=next method=post action=/forward></form><button onclick="{REACTIONS[kind]}">Close</button>"""
    )
    assert clerk.clicks("Close").endswith("/end>\nSaved")


def test_a_long_poll_and_a_clock_are_not_waited_for(clerk, site):
    site.pages["/poll"] = site.hang
    clerk.opens("""<button onclick="fetch('/poll')">Listen</button><script>fetch('/poll')
        const tick = () => setTimeout(tick, 100); tick()</script>""")
    assert clerk.clicks("Listen").endswith("Nothing has changed on the page.")
    assert "still loading" not in clerk.clicks("Listen")


def test_a_step_lasts_until_a_fade_that_the_page_waits_for_has_ended(clerk):
    clerk.opens("""<button id=b style="transition: opacity 0.5s" onclick="b.style.opacity = 0">Close</button>
        <script>b.addEventListener("transitionend", () => b.replaceWith("All done"))</script>""")
    assert "All done" in clerk.clicks("Close")


def test_a_small_change_is_given_alone(clerk):
    clerk.opens(f"""<p><button onclick="this.parentNode.innerHTML = '<a href=/>Undo</a>'">Approve</button>{FILLER}""")
    assert clerk.clicks("Approve").split("\n") == [
        "Clicked e1.",
        "Changed on the page:",
        '[e2] link "Undo"',
        'Gone: button "Approve"',
    ]


def test_a_navigation_returns_the_page(clerk, site):
    assert clerk.does("browser_navigate", url=site.url).endswith(f'Home <{site.url}/>\nh1 "Home"')
