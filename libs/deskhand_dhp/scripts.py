"""Checks a package's JavaScript without running it."""

import json
import re

import quickjs

from deskhand_dhp.findings import Finding

_LONGEST_CHECKED = 1_000_000
# `new Function` puts this many lines before the source.
_PREAMBLE_LINES = 2


def encoding_fault(name: str, data: bytes) -> Finding | None:
    try:
        data.decode()
    except UnicodeDecodeError as error:
        line = data[: error.start].count(b"\n") + 1
        return Finding(file=name, line=line, message="is not UTF-8 text; save it as UTF-8")
    return None


def syntax_fault(name: str, data: bytes) -> Finding | None:
    """For a warning only: Chromium may know syntax that QuickJS does not."""
    if len(data) > _LONGEST_CHECKED:
        return None
    source, said = data.decode("utf-8-sig"), ""
    context = quickjs.Context()
    context.set_memory_limit(64 * 1024 * 1024)
    context.set_time_limit(0.2)
    for form in (f"({source}\n)", source):
        try:
            context.eval(f"new Function({json.dumps(form)})")
        except quickjs.JSException as error:
            said = str(error)
        else:
            return None
    place = re.search(r":(\d+)", said.partition("\n")[2])
    line = min(max(int(place[1]) - _PREAMBLE_LINES, 1), source.count("\n") + 1) if place else None
    return Finding(file=name, line=line, message=f"will not run: {said.splitlines()[0]}")
