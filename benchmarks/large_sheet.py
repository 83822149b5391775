"""A routine reads a spreadsheet of 50,000 rows: the time, and the memory during and after."""

import io
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

import openpyxl
import xlsxwriter

from benchmarks.rig import Figure, deskhand, in_turn, mebibytes
from tests.support.packages import package
from tests.support.processes import descendants

COUNTS = "async (run) => String((await run.call('Read', { file_path: '%s', rows: true })).length)"


def measure(folder, scale):
    rows = round(50_000 * scale)
    with deskhand(folder) as owner:
        reader = owner.install(package(COUNTS % "claims.xlsx"))
        path = owner.workspace() / "claims.xlsx"

        def read(expected=rows):
            assert (run := reader.run())["words"] == str(expected), run["report"]

        def with_openpyxl():
            assert len([*openpyxl.load_workbook(path, read_only=True, data_only=True).active.values]) == rows + 1

        owner.install(package("async () => 'No file.'")).run()
        unused = _at_rest(owner)
        path.write_bytes(_claims(1))
        read(1)
        before = _at_rest(owner)
        path.write_bytes(_claims(rows))
        with ThreadPoolExecutor(1) as pool:
            reading, most, of_the_reader = pool.submit(read), before, 0
            while not reading.done():
                most = max(most, mebibytes(owner.pid))
                of_the_reader = max(of_the_reader, sum(map(mebibytes, descendants(owner.pid))))
            reading.result()
        after_one = _at_rest(owner)
        ours, theirs = in_turn(3, read, with_openpyxl)
        after = _at_rest(owner)
    took = f"{ours / 1000:.1f} s for the whole run, which is {ours / theirs:.2f} times what openpyxl takes to read it"
    yield Figure(f"Reading {rows:,} rows of 8 columns", took, "under 5 s", ours < 5000)
    weight = f"{most - before:,.0f} MiB more than at rest; the reading process has {of_the_reader:,.0f}"
    yield Figure("Memory meanwhile", weight, "under 300 MiB", most - before < 300)
    rest = f"{before:,.0f} MiB, from {unused:,.0f}"
    yield Figure("Memory at rest, after the first small file", rest, "within 10%", before < 1.1 * unused)
    rest = f"{after_one:,.0f} MiB after one, and {after:,.0f} after five"
    yield Figure("Memory at rest, after such runs", rest, "within 10%", after < 1.1 * before)


def _at_rest(owner):
    time.sleep(15)
    return mebibytes(owner.pid)


def _claims(rows):
    with xlsxwriter.Workbook(data := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        day, money, padded = (book.add_format({"num_format": it}) for it in ("yyyy-mm-dd", "#,##0.00", "000000"))
        sheet.write_row(0, 0, ["No", "Date", "Amount", "Who", "Department", "Kind", "State", "Note"])
        for n in range(1, rows + 1):
            sheet.write(n, 0, n, padded)
            sheet.write(n, 1, date(2026, 1, 1) + timedelta(n % 365), day)
            sheet.write(n, 2, n * 1.37, money)
            sheet.write_row(n, 3, [f"Staff {n % 900}", f"Department {n % 12}", "Travel", "Open", f"Trip number {n}"])
    return data.getvalue()
