"""Finds the example addresses that a sample's author left for its user to replace."""

import re
from collections.abc import Iterator

from deskhand_dhp.findings import Finding

_ADDRESS = re.compile(
    r"""
    (?<![\w.@-]) (?:[a-z0-9-]{1,63}\.){0,8} example\.(?:com|org|net) (?![\w-])
    | (?<=://) (?:[a-z0-9-]{1,63}\.){0,8} (?:your|my-company|changeme)[\w.-]{0,100} (?<=\w)
    | (?<=://) (?:[a-z0-9-]{1,63}\.){1,8} (?:example|invalid) (?![\w.-])
    | <YOUR_[A-Z_]{0,40}(?:URL|HOST|ADDRESS|DOMAIN)>
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
# "yourkit.com" is somebody's real site; "your-oa.com" and "yourcompany.com" are not.
_STAND_IN = re.compile(r"example|invalid|changeme|my-company|your([-_]|company|domain|site|host|server|org)", re.I)
# What a form shows beside a setting is meant to have examples. It may go on in lines that are indented further.
_HINT = re.compile(r"^( +)(?:placeholder|description):.*(?:\n\1 .*)*", re.MULTILINE)


def placeholders(file: str, text: str) -> Iterator[Finding]:
    for number, line in enumerate(_HINT.sub(lambda hint: "\n" * hint[0].count("\n"), text).split("\n"), start=1):
        for address in dict.fromkeys(_ADDRESS.findall(line)):
            if _STAND_IN.search(address):
                message = f"{address} is a placeholder address; replace it with your system's"
                yield Finding(file=file, line=number, message=message)
