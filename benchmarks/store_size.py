"""Times a store's index and search with 10,000 packages, against the same with 1,000.

    python -m benchmarks.store_size [--rounds 20]

The packages are put straight into the registry's tables. Both servers are up at once, and are asked in turn.
"""

import argparse
import statistics
import tempfile
import time
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

import sqlmodel

from benchmarks.rig import deskhand
from deskhand_contracts.publishing import Review
from deskhand_dhp.package import read_package
from deskhand_dhp.rules import CATEGORIES
from deskhand_dhp.store_format import entry_of
from deskhand_registry.packages import row_of
from deskhand_registry.store.catalogue import names_in
from deskhand_registry.tables import OWNER, SlugRow, SubmissionRow
from deskhand_service.ids import new_id
from tests.support.store import Publisher, store_package

FEW, MANY = 1_000, 10_000
SUBJECTS = {"invoices": "发票", "approvals": "审批", "tickets": "工单", "prices": "价格", "news": "新闻"}


def fill(data, count):
    with deskhand(data):
        pass
    now = datetime.now(UTC)
    with sqlmodel.Session(sqlmodel.create_engine(f"sqlite:///{data}/registry.db")) as session:
        for number in range(count):
            english, chinese = list(SUBJECTS.items())[number % len(SUBJECTS)]
            slug = f"{english}-{number}"
            files = store_package(
                slug,
                description=f"Looks at your {english} every hour, handles the plain ones, and reports the rest.",
                store={"slug": slug, "category": CATEGORIES[number % len(CATEGORIES)], "tags": [english]},
                i18n={"zh-CN": {"name": f"{chinese}助手 {number}", "description": f"每小时查看{chinese}并汇报。"}},
            )
            package, id = read_package(files), new_id("sub")
            entry, shared = entry_of(package, OWNER, now), {"slug": slug, "publisher_id": OWNER}
            listed = {"digest": package.digest, "entry_json": entry.model_dump_json(exclude_none=True)}
            about = {
                "name": entry.name,
                "version": "1.0",
                "type": "automation",
                "status": "approved",
                "report": Review(),
            }
            session.add_all([row_of(package, now), SlugRow(**shared, listed_id=id, names=names_in(entry))])
            session.add(SubmissionRow(id=id, submitted_at=now, **shared, **listed, **about))
        session.commit()


def seconds(send, *arguments, **options):
    start = time.perf_counter()
    reply = send(*arguments, **options)
    assert reply.status_code in (200, 304), reply.text
    return time.perf_counter() - start


def one_round(owner, publisher, number):
    def search(**query):
        return seconds(owner.http.get, "/offers", params=query)

    times = {"a submission, with its review": seconds(publisher.submit, store_package("changing", str(number)))}
    owner.send("POST", f"/submissions/{owner.get('/submissions', limit=1)['items'][0]['id']}/approve")
    known = {"If-None-Match": publisher.http.get("index.json").headers["ETag"]}
    return times | {
        "the first search after a change": search(q="approvals"),
        "a search": search(q="approvals hour"),
        "a search in Chinese": search(q="审批", locale="zh-CN"),
        "`index.json`": seconds(publisher.http.get, "index.json"),
        "`index.json`, unchanged": seconds(publisher.http.get, "index.json", headers=known),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=20)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        servers = []
        for count in (FEW, MANY):
            fill(data := Path(folder, str(count)), count)
            owner = stack.enter_context(deskhand(data))
            assert sum(owner.get("/offers")["categories"].values()) == count
            servers.append((owner, Publisher(owner)))
        results = [[one_round(*server, number) for server in servers] for number in range(rounds)]
    print(f"| Request | {FEW:,} packages | {MANY:,} packages | Ratio |\n|---|---|---|---|")
    for name in results[0][0]:
        few, many = (statistics.median(result[side][name] for result in results) * 1000 for side in (0, 1))
        print(f"| {name} | {few:.0f} ms | {many:.0f} ms | {many / few:.1f} |")


if __name__ == "__main__":
    main()
