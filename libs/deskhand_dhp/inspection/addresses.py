"""Finds the hosts that a text names, and tells whose they are."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from ipaddress import ip_address, ip_network
from typing import Literal, NamedTuple

import regex

from deskhand_dhp.inspection.passages import Passage
from deskhand_dhp.placeholders import placeholders

DestinationRules = Literal["public", "private", "loopback", "placeholder"]

_PRIVATE_ENDINGS = ("corp", "internal", "intranet", "intra", "lan", "local", "localdomain", "home", "private", "arpa")
_PRIVATE_LABELS = {"corp", "internal", "intranet"}
_STAND_INS = {"host", "hostname", "server", "domain", "address", "ip", "url", "site", "xx", "xxx", "xxxx"}
_FOR_EXAMPLES = ("192.0.2.", "198.51.100.", "203.0.113.")
_HOST = regex.compile(
    r"""
    \b(?:https?|wss?|ftp|ssh|ldaps?|redis|mysql|postgres(?:ql)?|mongodb)://(?:[^\s/@"'`]{1,200}@)?
      (?P<host> \[[0-9a-f:.]{2,45}\] | (?>[a-z0-9_-]{1,63}(?:\.[a-z0-9_-]{1,63}){0,9}) )
      (?! \.?[$\{<] | \.['"`]\s*\+ | \.[^\x00-\x7f] | \.\\u )  # The rest of the name is filled in, or is not ASCII.
    | (?<![\w./@-]) (?P<bare>
        (?P<host> (?!0\.|255\.)[0-9]{1,3}(?:\.[0-9]{1,3}){3}
                | (?:[a-z0-9-]{1,63}\.){1,5}(?:com|net|org|cn|io|corp|internal|intranet|lan) )
      ) (?![\w(-]|\.[a-z0-9])
    """,
    regex.VERBOSE | regex.IGNORECASE | regex.ASCII,
)


class Host(NamedTuple):
    name: str
    file: str
    line: int
    is_certain: bool
    """Without a scheme, 10.1.0.7 may be a version, and `a.internal` a field. A form's hint is only an example."""


def hosts_in(passage: Passage) -> Iterator[Host]:
    for match, line in passage.find(_HOST):
        name, start = match["host"].strip("[]").lower(), match.start()
        is_hint = "placeholder" in passage.text[max(start - 30, 0) : start].rpartition("\n")[2]
        is_certain = not is_hint and (not match["bare"] or name.startswith(("192.168.", "172.")))
        yield Host(name, passage.file, line, is_certain)


def reach_of(host: str) -> DestinationRules:
    if host.startswith(_FOR_EXAMPLES):
        return "placeholder"
    with suppress(ValueError):
        address = ip_address(host)
        if address.is_loopback or address.is_unspecified:
            return "loopback"
        return "public" if address.is_global else "private"
    labels = host.split(".")
    if labels[-1] == "localhost":
        return "loopback"
    if host in _STAND_INS or any(placeholders("", f"://{host}")):
        return "placeholder"
    is_private = len(labels) == 1 or labels[-1] in _PRIVATE_ENDINGS or _PRIVATE_LABELS.intersection(labels[:-2])
    return "private" if is_private else "public"


def site_of(host: str) -> str:
    """The part of a name that a company registers: acme.com of oa.acme.com, and acme.com.cn of oa.acme.com.cn."""
    labels = host.split(".")
    if labels[-1].isdigit():
        return host
    is_two_part = len(labels) > 2 and len(labels[-1]) == 2 and labels[-2] in ("com", "co", "net", "org", "gov", "edu")
    return ".".join(labels[-3 if is_two_part else -2 :])


def is_among(host: str, allowed: Iterable[str]) -> bool:
    """Each of `allowed` is a domain, which takes in its subdomains, or an address or a network."""
    for name in allowed:
        with suppress(ValueError):
            if ip_address(host) in ip_network(name, strict=False):
                return True
        if f".{host}".endswith(f".{name.lstrip('*.').lower()}"):
            return True
    return False
