"""Office files, read and written in a process of their own."""

import asyncio
import csv
import io
import json
import zipfile
from decimal import Decimal

import docx
import openpyxl
import pptx
import pytest
from hypothesis import given
from hypothesis import strategies as some
from PIL import Image

from deskhand_runner.platform.documents import process
from deskhand_runner.platform.documents.cells import shown
from deskhand_runner.platform.documents.orders import BadFile, Reading, Writing
from deskhand_runner.platform.documents.text import decoded, rows_in
from deskhand_runner.platform.tools import ToolError
from tests.support.office_files import CLAIMS_AS_TEXT, claims, pdf, saved_by_libreoffice, workbook


def read(data, suffix=".xlsx", **wanted):
    return asyncio.run(process.read("It", data, Reading(suffix, **wanted)))


def write(suffix, text="", rows=None):
    return asyncio.run(process.write("It", Writing(suffix, text, rows)))


def refusal(data, suffix=".xlsx", **wanted):
    with pytest.raises(ToolError) as caught:
        read(data, suffix, **wanted)
    return str(caught.value)


def saved(document):
    document.save(data := io.BytesIO())
    return data.getvalue()


@pytest.mark.parametrize("options", [{}, {"date_1904": True}], ids=["1900", "1904"])
def test_a_sheet_reads_as_a_person_sees_it(options):
    assert read(workbook(claims, **options)).lines == CLAIMS_AS_TEXT


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["xlsx", "xls"])
def test_it_reads_the_same_once_libreoffice_has_saved_it(kind):
    assert read(saved_by_libreoffice(workbook(claims), "claims.xlsx", kind), f".{kind}").lines == CLAIMS_AS_TEXT


def test_rows_go_by_the_headings_under_a_title():
    contents = read(workbook(claims), as_rows=True, offset=1, limit=1)
    assert [*contents.rows[0].items()][:3] == [("Team", "Sales"), ("Staff no", "007"), ("Day", "2026-03-06")]
    assert (contents.total, contents.notes[0]) == (3, "1 hidden rows were left out.")


def test_of_two_sheets_none_is_taken_unasked():
    data = workbook(lambda book: [book.add_worksheet(it).write_column("A1", ["Month", it]) for it in ("May", "June")])
    assert "'May', 'June'" in refusal(data, as_rows=True)
    assert read(data, as_rows=True, sheet="june").rows == [{"Month": "June"}]


def test_a_formula_that_was_never_calculated_is_not_taken_for_empty():
    (book := openpyxl.Workbook()).active.append([2, "=A1*2"])
    assert read(saved(book)).lines[1] == "2 | [a formula with no saved result]"
    assert "no saved result" in refusal(saved(book), as_rows=True)


@pytest.mark.parametrize(
    ("number", "code", "text"),
    [
        (0.1 + 0.2, None, "0.3"),
        (110101199003071234, None, "1.10101199003071e+17"),
        (2.5, "0", "3"),
        (0.5, "#.##", ".5"),
        (1234567, "#,##0,", "1,235"),
        (123456, "000-0000", "012-3456"),
        (-5, "#,##0.00_);[Red](#,##0.00)", "(5.00)"),
        (-5, "0.00;[Red]0.00", "-5.00"),
        (0, '_ * #,##0.00_ ;_ * \\-#,##0.00_ ;_ * "-"??_ ;_ @_ ', "0"),
        (1234.5, "#,##0.00\\ [$€-407]", "1,234.50 €"),
        (1.25, "# ?/?", "1.25"),
        (12000, "0.00E+00", "12000"),
        (12, '0" kg"', "12 kg"),
    ],
)
def test_number_formats(number, code, text):
    assert shown(number, code) == text


@given(some.integers(-(10**13), 10**13), some.sampled_from(["0.00", "#,##0.00", "000000.00", '"$"#,##0.00', "0.00##"]))
def test_no_format_changes_an_amount(cents, code):
    assert Decimal(shown(cents / 100, code).replace(",", "").replace("$", "")) * 100 == cents


@pytest.mark.parametrize(
    ("text", "saved_as", "encoding"),
    [
        ("姓名,金额\r\n喆,12\r\n", "gbk", "GB2312"),
        ("Name;Betrag\r\nMüller;1,5 €\r\n", "cp1252", "latin1"),
        ("姓名\t金额\r\n张,三\t12\r\n", "utf-16", None),
        ('sep=;\nName, first;Sum\n"Li;\nWei";="007"\n', "utf-8-sig", "gbk"),
    ],
)
def test_a_csv_as_excel_saves_it(text, saved_as, encoding):
    assert decoded(text.encode(saved_as), encoding) == text
    [row] = read(text.encode(saved_as), ".csv", encoding=encoding, as_rows=True).rows
    assert [*row.values()][1] in ("12", "1,5 €", "007")


def test_no_encoding_and_no_separator_is_guessed():
    assert "not UTF-8" in refusal("姓名,金额".encode("gbk"), ".csv", as_rows=True)
    assert rows_in("Sum\n1,5\n") == [["Sum"], ["1,5"]]
    for text in ("a,b;c\n1,5;2\n", "Title\na;b\n", 'a,b\n"1,2\n'):
        with pytest.raises(BadFile):
            rows_in(text)


@given(some.lists(some.lists(some.text('ab 字,;"\n1'), min_size=3, max_size=3)), some.sampled_from(",;\t"))
def test_any_rows_come_back_from_a_csv(rows, delimiter):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows := [["a", "b", "c"], *rows])
    assert rows_in(text.getvalue()) == rows


def test_a_word_file_reads_with_its_changes_lists_tables_and_header():
    document = docx.Document()
    document.add_heading("Contract", 1)
    paragraph = document.add_paragraph("Pay ", "List Number")
    changes = "<w:del><w:r><w:delText>100</w:delText></w:r></w:del><w:ins><w:r><w:t>900</w:t></w:r></w:ins>"
    paragraph._p.extend(docx.oxml.parse_xml(f"<w:p {docx.oxml.ns.nsdecls('w')}>{changes}</w:p>"))
    document.add_paragraph("Deliver", "List Number")
    table = document.add_table(2, 2)
    table.cell(0, 0).merge(table.cell(1, 0)).text, table.cell(0, 1).text, table.cell(1, 1).text = "Sales", "A", "B"
    document.sections[0].header.paragraphs[0].text = "Draft"
    assert read(saved(document), ".docx").lines == [
        *("# Contract", "1. Pay 900", "2. Deliver", "Sales | A", "Sales | B", "## Header", "Draft")
    ]


def test_slides_read_with_their_notes():
    slides = pptx.Presentation()
    slide = slides.slides.add_slide(slides.slide_layouts[1])
    slide.shapes.title.text, slide.placeholders[1].text, slide.notes_slide.notes_text_frame.text = "Plan", "Hire", "Two"
    assert read(saved(slides), ".pptx").lines == ["## Slide 1", "Plan", "Hire", "Notes: Two"]


def test_a_pdf_reads_by_page_with_what_its_form_holds():
    lines = read(pdf("Invoice 17", "Terms", field="980.00"), "").lines
    assert lines == ["## Page 1", "Invoice 17", "980.00", "## Page 2", "Terms"]


def test_a_scanned_page_comes_as_a_picture():
    red, blue = (Image.new("RGB", (200, 300), colour) for colour in ("red", "blue"))
    red.save(data := io.BytesIO(), "PDF", save_all=True, append_images=[blue])
    first, second = read(data.getvalue(), ".pdf"), read(data.getvalue(), ".pdf", page=2)
    assert "page=2" in first.lines[-1]
    assert first.picture != second.picture != None  # noqa: E711


@pytest.mark.slow
def test_a_password_is_named():
    options = {name: {"type": "boolean", "value": "true"} for name in ("EncryptFile",)}
    options["DocumentOpenPassword"] = {"type": "string", "value": "secret"}
    locked = saved_by_libreoffice(write(".docx", "Hello"), "a.docx", f"pdf:writer_pdf_Export:{json.dumps(options)}")
    assert "has a password" in refusal(locked, ".pdf")


def test_a_bad_file_gets_its_cause():
    whole = workbook(claims)
    for data, suffix, cause in (
        (whole[: len(whole) // 2], ".xlsx", "cut short"),
        (b"", ".docx", "is empty"),
        (b"<html>Sign in", ".pdf", "holds a web page"),
        (b"%PDF-1.4\nnothing", ".pdf", "broken"),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage\0".encode("utf-16-le"), ".xlsx", "has a password"),
    ):
        assert cause in refusal(data, suffix)


@pytest.mark.limit("kinds.MAX_UNPACKED_BYTES", "read_pdf.MAX_PAGES", "process.MAX_MEMORY_BYTES", "process.MAX_SECONDS")
def test_too_much_is_refused(monkeypatch):
    with zipfile.ZipFile(bomb := io.BytesIO(workbook(claims)), "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/more.xml", bytes(201 << 20))
    assert "200 MB" in refusal(bomb.getvalue())
    assert "5,000 pages" in refusal(pdf(*["Page"] * 5000), ".pdf")
    for far, cause in (("XFD1048576", "too large"), ("CA1048576", "memory")):
        data = workbook(lambda book, far=far: [(it := book.add_worksheet()).write("A1", 1), it.write(far, 1)])
        assert cause in refusal(data)
    monkeypatch.setattr(process, "MAX_SECONDS", 0)
    assert "takes more than" in refusal(workbook(claims))


ROWS = [["Name", "No", "Sum", "Day"], ["=1+1", "007", 12.5, "2026-03-05"], ["http://a.example", "@x", 10**17, None]]
MARKDOWN = """# March

Two **claims**.

## Paid: A/B

| Name | No | Sum |
|---|---|---|
| =A1*2*B1 | 007 | 1,234.50 |
"""


def test_rows_become_a_real_spreadsheet_in_which_text_stays_text():
    sheet = openpyxl.load_workbook(io.BytesIO(write(".xlsx", rows=ROWS))).active
    assert [(cell.data_type, str(cell.value)) for cell in (*sheet[2], sheet["C3"])] == [
        *(("s", "=1+1"), ("s", "007"), ("n", "12.5"), ("d", "2026-03-05 00:00:00"), ("s", str(10**17)))
    ]
    assert sheet["A3"].hyperlink is None
    assert write(".csv", rows=ROWS).decode().splitlines()[:2] == ["\ufeffName,No,Sum,Day", "'=1+1,007,12.5,2026-03-05"]


def test_markdown_becomes_a_spreadsheet_or_a_word_file_and_none_of_it_is_lost():
    table = ["Name | No | Sum", "=A1*2*B1 | 007 | 1,234.50"]
    assert read(write(".xlsx", MARKDOWN)).lines == [
        "## Sheet: Paid  A B",
        *table,
        "## Sheet: Notes",
        "March",
        "Two claims.",
    ]
    assert read(write(".docx", MARKDOWN), ".docx").lines == ["# March", "Two claims.", "## Paid: A/B", *table]


def test_a_second_row_of_headings_and_a_total_are_no_items():
    saved = "No,Amount,,Who\n,Net,Tax,\n007,10,1,Li\n008,20,2,Wang\n合计,30,3,\n".encode()
    contents = read(saved, ".csv", as_rows=True)
    assert contents.rows == [
        {"No": "007", "Net": "10", "Tax": "1", "Who": "Li"},
        {"No": "008", "Net": "20", "Tax": "2", "Who": "Wang"},
    ]
    assert contents.notes == ["Left out as a total: 合计 | 30 | 3"]


@pytest.mark.parametrize(
    ("text", "firsts"),
    [
        ("Who,City,\nLi,Xian,new\nWang,Wuhan,room 2\n", ["Li", "Wang"]),
        ("Who,Sum\nLi,1\n小计,1\nWang,2\n合计,3\n制表人:张三,\n", ["Li", "Wang"]),
        ("Team:,Sales\nDate:,2025-03-01\nWho,Sum\nLi,1\nWang,2\n", ["Li", "Wang"]),
        ("部门:销售,,日期:3月\nWho,Sum,City\nLi,1,Xian\n", ["Li"]),
        ("Who,City\nLi,Xian\nTotal,Paris\n", ["Li", "Total"]),
        ("Claims,\n,\nWho,Sum\n", []),
    ],
)
def test_only_items_are_rows(text, firsts):
    assert [row["Who"] for row in read(text.encode(), ".csv", as_rows=True).rows] == firsts


@pytest.mark.parametrize("text", ["Who,\nAnn,\nBob,left\nCy,\n", "Who,,City\nAnn,new,Xian\nBob,,Rome\nCy,,Ulm\n"])
def test_headings_that_could_be_in_either_row_are_asked_for(text):
    assert "heading_row" in refusal(text.encode(), ".csv", as_rows=True)
    rows = read(text.encode(), ".csv", as_rows=True, heading_row=1).rows
    assert [row["Who"] for row in rows] == ["Ann", "Bob", "Cy"]


def test_merged_headings_are_no_item():
    def sheet(book):
        (it := book.add_worksheet()).merge_range("A1:A2", "Who")
        it.merge_range("B1:C1", "2025")
        it.write_row("B2", ["Q1", "Q2"])
        it.write_row("A3", ["Li", 1, 2])

    assert read(workbook(sheet), as_rows=True).rows == [{"Who": "Li", "Q1": "1", "Q2": "2"}]


def test_the_0_that_is_saved_for_every_formula_is_no_result():
    data = workbook(lambda book: book.add_worksheet().write_row("A1", [4, "=A1*2"]))
    assert read(data).lines[1] == "4 | [a formula with no saved result]"
