"""Which sites a model may send its own words to without a question. No I/O."""

import hashlib
from contextlib import suppress
from ipaddress import ip_address
from string import punctuation
from urllib.parse import quote, urlsplit

from deskhand_contracts.browser import Destinations
from deskhand_dhp.policy import origin_of
from deskhand_service import outbound
from deskhand_service.outbound import ANY_PORT, Closed, host_and_port, is_named, place_of


def site_name(url: str) -> str | None:
    """The host, less `www.`, with any unusual port. Another subdomain is another site: it may be a stranger's."""
    try:
        if urlsplit(url).scheme not in ("http", "https", "ws", "wss"):
            return None
        host, port = place_of(origin_of(url))
    except ValueError:
        return None
    host = host.removeprefix("www.")
    return (host if port in (80, 443) else host_and_port((host, port))) if host else None


def unnamed_site(url: str, rules: Destinations) -> str | None:
    """The address's site, if that needs the owner's yes. One that the rules close anyway is not worth a question."""
    if rules.open_sites is None or rules.only is not None or (site := site_name(url)) is None:
        return None
    return None if site in rules.open_sites or is_named(url, rules) or _is_closed(url, rules) else site


def link_digest(url: str) -> str:
    """It is short, and shows no token that the address may hold."""
    with suppress(ValueError):
        address = urlsplit(url.strip())
        url = address._replace(path=address.path or "/").geturl()
    # Nothing is decoded, since the choice of which letters to encode could carry data.
    return hashlib.sha256(quote(url, safe=punctuation, errors="replace").encode()).hexdigest()[:24]


def with_login_hosts(rules: Destinations, login_hosts: list[str]) -> Destinations:
    """A saved login names its hosts. Cookies have no port, so where an origin is named, only that port opens."""
    by_origin = {place_of(url)[0] for url in rules.named + rules.named_by_owner}
    hosts = [f"[{host}]" if ":" in host else host for host in login_hosts if host not in by_origin]
    return rules.model_copy(update={"named": rules.named + [f"http://{host}:{ANY_PORT}" for host in hosts]})


def _is_closed(url: str, rules: Destinations) -> bool:
    """It can be told only of an IP address, since a name must not be looked up yet."""
    place = place_of(url)
    try:
        outbound.check_address(place, ip_address(place[0]), rules)
    except Closed:
        return True
    except ValueError:
        return False
    return False
