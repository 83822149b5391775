"""A snapshot of a table with 2,000 rows."""

import re
from contextlib import closing

from benchmarks.browser_service import browser_at
from benchmarks.rig import Figure, in_turn
from tests.support.site import Site

ROWS = 2_000


def measure(folder, scale):
    rows = (
        f"<tr><td><a href=/orders/{n}>PO-{n}</a><td>Order for unit {n % 40}<td>{n * 7}.00<td><button>Approve</button>"
        for n in range(ROWS)
    )
    with closing(Site()) as site:
        site.pages["/"] = f"<table><tr><th>Id<th>Title<th>Amount<th>Action{''.join(rows)}</table>"
        with browser_at(folder, site.url, {"cookies": []}) as do:
            first, later = in_turn(5 * scale, lambda: do("snapshot"), lambda: do("snapshot", page=2))
            count = int(re.search(r"Page 2 of (\d+)", do("snapshot", page=2))[1])
            pages = [do("snapshot", page=number + 1) for number in range(count)]
    longest, found = max(map(len, pages)), len({*re.findall(r"PO-\d+", "".join(pages))})
    yield Figure(
        f"A snapshot of a table with {ROWS:,} rows",
        f"{count} pages of at most {longest:,} characters, with {found:,} rows. "
        f"A later page is {first / later:,.0f} times faster: {later:.0f} ms against {first:,.0f}",
        "12,000 characters a page, every row, and 10 times faster",
        longest <= 12_000 and found == ROWS and first >= 10 * later,
    )
