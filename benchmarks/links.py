"""Both kinds of mistake in telling a link that acts from one that shows, on the real systems.

Each link is opened, and the system's own data says whether it acted. Streamlit's page has no links to itself.
"""

import re
from collections import deque
from urllib.parse import urldefrag, urljoin

import httpx
from bs4 import BeautifulSoup

from benchmarks.rig import Figure
from deskhand_contracts.links import looks_like_a_write
from tests.support import systems

LINKS_A_SYSTEM = 250


def measure(_, scale):
    for name, start in (("Gitea", _gitea), ("Trac", _trac), ("WordPress", _wordpress), ("Django", _django)):
        for system, url in start():
            acted = dict(_opened(system, url, round(LINKS_A_SYSTEM * scale)))
            missed = [link for link, has_acted in acted.items() if has_acted and not looks_like_a_write(link)]
            held = [link for link, has_acted in acted.items() if not has_acted and looks_like_a_write(link)]
            kinds = {_kind_of(link).removeprefix(_kind_of(system.url)) for link in [*missed, *held]}
            examples = "".join(f" `{kind}`" for kind in sorted(kinds))
            yield Figure(
                f"{name}'s links",
                f"{len(acted)} kinds, of which {sum(acted.values())} act. {len(missed)} of those pass as reads, "
                f"and {len(held)} of the others count as writes.{examples}",
                "none that acts passes",
                not missed,
            )


def _opened(system, start, most):
    """Yields one link of each kind, and whether opening it changed the data or ended the login."""
    waiting, seen, before = deque([start]), {_kind_of(start)}, system.state()
    with httpx.Client(trust_env=False, timeout=60) as browser:
        for _ in range(most):
            if not waiting:
                return
            browser.cookies = {cookie["name"]: cookie["value"] for cookie in system.login["cookies"]}
            page = browser.get(link := waiting.popleft())
            after, has_signed_out = system.state(), "logout" in link and page.is_redirect
            yield link, after != before or has_signed_out
            before, system.login = after, system.sign_in() if has_signed_out else system.login
            for found in _links_in(page) if "html" in page.headers.get("content-type", "") else []:
                if found.startswith(system.url) and _kind_of(found) not in seen:
                    seen.add(_kind_of(found))
                    # Links that may act go first, while their tokens are good, but signing out would spoil those.
                    (waiting.appendleft if "nonce" in found and "logout" not in found else waiting.append)(found)


def _links_in(page):
    return [
        urldefrag(urljoin(str(page.url), it["href"]))[0]
        for it in BeautifulSoup(page.text, "html.parser")("a", href=True)
    ]


def _kind_of(link):
    return re.sub(r"\w*\d\w*", "N", link)


def _gitea():
    with systems.gitea(issues=25) as gitea:
        yield gitea, gitea.issues_url


def _trac():
    with systems.trac() as trac:
        yield trac, f"{trac.url}/ticket/{trac.add_ticket('The printer jams')}"


def _wordpress():
    with systems.wordpress() as wordpress:
        wordpress.add_comments(*["A comment"] * 8)
        yield wordpress, wordpress.comments_url


def _django():
    with systems.django_admin() as admin:
        yield admin, admin.url
