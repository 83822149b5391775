"""What a package would give away about its owner's company, for them to see before they share it."""

from collections.abc import Collection, Iterator
from itertools import islice
from typing import Literal

import regex
from pydantic import BaseModel

from deskhand_dhp.inspection.addresses import hosts_in, reach_of, site_of
from deskhand_dhp.inspection.keys import declared_keys, keys_in
from deskhand_dhp.inspection.passages import Passage, read_text
from deskhand_dhp.package import Package

MAX_DISCLOSURES = 500

# The authors of the sample, and of what is written in the console.
_NOBODYS = ("deskhand", "owner", "console")
_NAMES = regex.compile(
    r"""
    (?<![\w.+:/-]) [a-z0-9._+-]{1,64}@(?!(?:[a-z0-9-]+\.)?example\.)(?:[a-z0-9-]{1,63}\.){1,5}[a-z]{2,20}
    | (?<![0-9A-Za-z.]) (?:\+[0-9]{1,3}[ -]?[0-9][0-9 -]{7,14}[0-9] | 1[3-9][0-9]{9}) (?![0-9A-Za-z])
    | (?-i: \b(?:[A-Z][\w&-]{0,30},?\ ){1,4}(?:Inc|Ltd|LLC|GmbH|AG|Corp|Corporation|Co\.,?\ Ltd)\b )
    | \p{Han}{2,12}(?:有限公司|有限责任公司|集团)
    """,
    regex.VERBOSE | regex.IGNORECASE,
)


class Disclosure(BaseModel, frozen=True):
    kind: Literal["key", "address", "name", "unread"]
    text: str
    """What was found. Of a key, only what kind it is."""
    file: str
    line: int | None = None


def disclosures(package: Package, names: str = "", secrets: Collection[str] = ()) -> list[Disclosure]:
    """`names`, with commas between them, and `secrets` are looked for beside what is known by its form."""
    reading = read_text(package)
    found = [Disclosure(kind="key", text=what, file=file, line=line) for what, file, line in declared_keys(package)]
    sought = [*filter(None, regex.split(r"\s*[,，、]\s*", names.strip())), *_companies(package)]
    sought += [author] if (author := package.spec.author) and author.lower() not in _NOBODYS else []
    for passage in reading.passages:
        try:
            found += islice(_in(passage, sought, secrets), MAX_DISCLOSURES)
        except TimeoutError:
            reading.unread.append(passage.file)
    found += [Disclosure(kind="unread", text="not searched", file=file) for file in reading.binary + reading.unread]
    order = ["key", "address", "name", "unread"]
    ranked = sorted(dict.fromkeys(found), key=lambda it: (order.index(it.kind), it.file, it.line or 0))
    return ranked[:MAX_DISCLOSURES]


def _in(passage: Passage, names: list[str], secrets: Collection[str]) -> Iterator[Disclosure]:
    keys = {line: what for what, _, line in keys_in(passage)}
    if long_enough := [secret for secret in secrets if len(secret) >= 4]:
        keys |= {
            line: "value of a secret setting" for _, line in passage.find(regex.compile(r"\L<all>", all=long_enough))
        }
    for line, what in keys.items():
        yield Disclosure(kind="key", text=what, file=passage.file, line=line)
    addresses = [host for host in hosts_in(passage) if reach_of(host.name) != "placeholder"]
    for host in addresses:
        yield Disclosure(kind="address", text=host.name, file=host.file, line=host.line)
    told = {host.line: host.name for host in addresses}
    patterns = [_NAMES, regex.compile(r"(?i)(?<![a-z0-9])\L<all>(?![a-z0-9])", all=names)] if names else [_NAMES]
    for pattern in patterns:
        for match, line in passage.find(pattern):
            # What lies beside a key may be a part of it.
            if line not in keys and match[0].lower() not in told.get(line, ""):
                told[line] = told.get(line, "")[-1000:] + match[0].lower()
                yield Disclosure(kind="name", text=match[0], file=passage.file, line=line)


def _companies(package: Package) -> Iterator[str]:
    """A package that signs in at oa.acme.com may well speak of Acme."""
    for login in package.spec.browser_login:
        for host in hosts_in(Passage("", login.url)):
            name = site_of(host.name).partition(".")[0]
            if reach_of(host.name) in ("public", "private") and len(name) > 2 and not name.isdigit():
                yield name
