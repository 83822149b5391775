"""Office files in a run: reading, fetching, downloading, writing and attaching them."""

import io
from urllib.parse import quote

import openpyxl
import pytest
from PIL import Image

from deskhand_runner.agent.tools import attachments, documents
from tests.support.office_files import claims, pdf, workbook
from tests.support.packages import package
from tests.support.site import Reply

pytestmark = pytest.mark.reuses_server

IN_CHINESE = "姓名,金额\r\n张三,12\r\n".encode("gbk")


def test_read_gives_an_office_file_by_its_content_and_a_csv_by_its_encoding(server, driver):
    (server.workspace() / "attachment").write_bytes(workbook(claims))
    (server.workspace() / "list.csv").write_bytes(IN_CHINESE)
    assert (
        driver.does("Read", file_path="attachment", offset=3, limit=1) == "3\tClaims of March\n[The file has 10 lines.]"
    )
    assert "not UTF-8" in driver.does("Read", file_path="list.csv")
    assert "2\t张三,12" in driver.does("Read", file_path="list.csv", encoding="gbk")


def test_a_model_sees_a_scanned_page(server, model, driver):
    Image.new("RGB", (200, 300), "red").save(server.workspace() / "scan.pdf")
    assert "comes as a picture" in driver.does("Read", file_path="scan.pdf")
    assert b"data:image/jpeg" in model.requests[-1].body


def test_web_fetch_reads_them_too(driver, site):
    site.pages["/terms"] = Reply(pdf("Net 30 days"), headers={"Content-Type": "application/octet-stream"})
    site.pages["/list.csv"] = Reply(IN_CHINESE, headers={"Content-Type": "application/vnd.ms-excel"})
    site.pages["/said"] = Reply(IN_CHINESE, headers={"Content-Type": "text/csv; charset=GBK"})
    assert "Net 30 days" in driver.does("WebFetch", url=f"{site.url}/terms")
    assert "not UTF-8" in driver.does("WebFetch", url=f"{site.url}/list.csv")
    assert "张三" in driver.does("WebFetch", url=f"{site.url}/list.csv", encoding="gbk")
    assert "张三" in driver.does("WebFetch", url=f"{site.url}/said")


def test_a_downloads_name_is_read_as_it_is_declared_and_never_garbled(driver, site):
    def offered(name, kind="text/csv"):
        site.pages["/get"] = Reply(b"a", headers={"Content-Type": kind, "Content-Disposition": f"attachment; {name}"})

    def in_gbk(name):
        return f'filename="{name.encode("gbk").decode("latin-1")}"'

    for name, kind, wanted in (
        (in_gbk("报销单.csv"), "text/csv; charset=GBK", "报销单.csv"),
        (f"filename={quote('工资.csv')}", "text/csv", "工资.csv"),
        (f"filename=a.csv; filename*=UTF-8''{quote('名单.csv')}", "text/csv", "名单.csv"),
        (in_gbk("报销单.csv"), "text/csv", "download.csv"),
    ):
        offered(name, kind)
        assert f"downloads/{wanted}" in driver.does("browser_download", url=f"{site.url}/get")
    driver.opens(Reply(b"<a href=/get>Get</a>", headers={"Content-Type": "text/html; charset=gbk"}))
    offered(in_gbk("发票.csv"))
    assert "downloads/发票.csv" in driver.does("browser_download", url=f"{site.url}/get")
    offered(in_gbk("合同.csv"), "text/csv; charset=GBK")
    driver.opens("<a href=/get>Get</a>")
    driver.clicks("Get")
    assert "downloads/合同.csv" in driver.does("browser_download")
    offered(f'filename="{"Müller 工资.csv".encode().decode("latin-1")}"')
    driver.clicks("Get")
    assert "downloads/Müller 工资.csv" in driver.does("browser_download")


def test_write_makes_no_file_that_only_has_the_name(driver):
    for name in ("week.pdf", "week.xls", "week.pptx"):
        assert "cannot be made" in driver.does("Write", file_path=name, content="Hello")


@pytest.mark.limit("documents.MAX_ROWS")
def test_a_list_of_rows_never_ends_early_unasked(server, driver, monkeypatch):
    monkeypatch.setattr(documents, "MAX_ROWS", 2)
    driver.does("Write", file_path="list.csv", rows=[{"No": n} for n in range(3)])
    assert "has 3 rows" in driver.does("Read", file_path="list.csv", rows=True)
    assert driver.does("Read", file_path="list.csv", rows=True, offset=2, limit=2) == '[{"No":"1"},{"No":"2"}]'


def test_a_spreadsheet_can_be_the_list_of_work_and_each_row_is_entered_once(server, site):
    sends = "fetch('/enter', { method: 'POST', body: JSON.stringify({ no: no.value }) })"
    site.pages |= {"/": f'<label>No <input id=no></label><button onclick="{sends}">Enter</button>', "/enter": {}}
    routine = f"""async (run) => run.handleItems({{
      list: async () => (await run.call('Read', {{ file_path: 'new.xlsx', rows: true }}))
        .map((row) => ({{ id: row.No }})),
      actions: {{ Enter: async (item) => {{
        await run.call('browser_navigate', {{ url: '{site.url}' }})
        await run.call('browser_fill', {{ target: {{ name: 'No' }}, value: item.id }})
        await run.call('browser_click', {{ target: {{ name: 'Enter' }} }})
      }} }},
    }})"""
    it = server.install(package(routine, browser_login=[{"url": site.url, "label": "Site"}]))
    action = {"name": "Enter", "request": {"url": f"{site.url}/enter", "body": {"no": "{item}"}}}
    it.change(mode="act", policy={"actions": [action], "item_rule": {"by": "all"}})
    for numbers in (["007", "008"], ["009", "007", "009", "008"]):
        data = workbook(lambda book, numbers=numbers: book.add_worksheet().write_column("A1", ["No", *numbers]))
        (server.workspace() / "new.xlsx").write_bytes(data)
        assert it.run()["status"] == "succeeded"
    assert [request.json["no"] for request in site.seen("/enter")] == ["007", "008", "009"]

    ledger = openpyxl.load_workbook(io.BytesIO(server.http.get(f"{it.path}/ledger.xlsx").content)).active
    assert [row[1:3] for row in ledger.values] == [("Action", "Item"), *(("Enter", no) for no in ("009", "008", "007"))]


@pytest.mark.both_databases
def test_a_report_carries_its_files_as_they_were_and_mails_them(server, drive, mailbox):
    server.send("POST", "/channels", {"name": "Mail", "address": mailbox.address})
    driver = drive(notify={"channels": ["Mail"]})
    driver.does("Write", file_path="out/周报.xlsx", rows=[{"Sum": 12}])
    assert "not found" in driver.does("report_to_user", type="run_complete", message="Done.", files=["gone.xlsx"])
    driver.does("report_to_user", type="output", message="Here.", files=["out/周报.xlsx"])
    driver.does("Write", file_path="out/周报.xlsx", rows=[{"Sum": 99}])

    run = driver.ends()

    [mailed] = mailbox.wait_for(1).iter_attachments()
    assert [file["name"] for file in run["files"]] == [mailed.get_filename()] == ["周报.xlsx"]
    assert mailed.get_content() == server.http.get(f"/runs/{run['id']}/report-file?path=周报.xlsx").content
    assert [*openpyxl.load_workbook(io.BytesIO(mailed.get_content())).active.values] == [("Sum",), (12,)]


@pytest.mark.limit("attachments.MAX_ATTACHED_BYTES", "attachments.MAX_ATTACHED_FILES")
def test_too_much_is_not_attached(server, driver):
    for name in ("a", "b"):
        (server.workspace() / name).write_bytes(bytes(attachments.MAX_ATTACHED_BYTES // 2 + 1))
    assert driver.does("report_to_user", type="output", message="One.", files=["a"]) == "Reported."
    for files in (["b"], [f"{n}.txt" for n in range(21)]):
        assert "at most 20 files" in driver.does("report_to_user", type="output", message="More.", files=files)
