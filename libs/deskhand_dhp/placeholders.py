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


def placeholders(file: str, text: str) -> Iterator[Finding]:
    for number, line in enumerate(text.split("\n"), start=1):
        # A setting's `placeholder` is a hint in an empty form field, and is meant to be an example.
        if line.lstrip().startswith("placeholder:"):
            continue
        for address in dict.fromkeys(_ADDRESS.findall(line)):
            if _STAND_IN.search(address):
                message = f"{address} is a placeholder address; replace it with your system's"
                yield Finding(file=file, line=number, message=message)
