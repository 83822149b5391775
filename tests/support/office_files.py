"""Office files for tests, some as LibreOffice saves them."""

import io
import os
import shutil
import subprocess
import tempfile
from datetime import date, datetime, time
from pathlib import Path

import pytest
import xlsxwriter


def saved_by_libreoffice(data, name, kind):
    """`kind` is a suffix, perhaps with a filter and its options after a colon."""
    if not shutil.which("soffice"):
        assert not os.environ.get("CI"), "LibreOffice is not installed"
        pytest.skip("LibreOffice is not installed")
    with tempfile.TemporaryDirectory() as folder:
        (source := Path(folder, name)).write_bytes(data)
        profile = f"-env:UserInstallation=file://{folder}/profile"
        command = ["soffice", profile, "--headless", "--convert-to", kind, "--outdir", f"{folder}/out", source]
        subprocess.run(command, check=True, capture_output=True, timeout=120)
        return next(Path(folder, "out").iterdir()).read_bytes()


def workbook(fill, **options):
    """`fill` gets the book."""
    with xlsxwriter.Workbook(data := io.BytesIO(), options) as book:
        fill(book)
    return data.getvalue()


def claims(book):
    """A sheet with a title, formats, merged cells, formulas and a hidden row. And a hidden sheet."""
    sheet = book.add_worksheet("报销")
    formats = ("", "00000", "d/m/yy", '"¥"#,##0.00', "0.0%", "h:mm", "yyyy/m/d h:mm")
    styles = [book.add_format({"num_format": code} if code else {}) for code in formats]
    sheet.merge_range("A1:G1", "Claims of March", styles[0])
    sheet.write_row("A2", ["Team", "Staff no", "Day", "Sum", "Tax", "Time", "Sent", "Note"])
    sheet.merge_range("A3:A4", "Sales", styles[0])
    for row, values in {
        2: (42, date(2026, 3, 5), 1234.565, 0.13, time(9, 30), datetime.fromisoformat("2026-03-05 18:05"), "a | b\nc"),
        3: ("007", date(2026, 3, 6), -20, 0.065, None, None, 13800138000),
        4: (9, date(2026, 3, 7), 1, None, None, None, "Withdrawn"),
    }.items():
        for column, value in enumerate(values, 1):
            sheet.write(row, column, value, styles[column % 7])
    sheet.set_row(4, options={"hidden": True})
    sheet.write_formula("D6", "=D3+D4", styles[3], 1214.565)
    sheet.write_formula("E6", "=1/0", None, "#DIV/0!")
    (rates := book.add_worksheet("Rates")).write("A1", True)
    rates.hide()


CLAIMS_AS_TEXT = [
    "## Sheet: 报销",
    "(Merged, so that one value is shown in each of its rows: A3:A4)",
    "Claims of March",
    "Team | Staff no | Day | Sum | Tax | Time | Sent | Note",
    "Sales | 00042 | 2026-03-05 | ¥1,234.57 | 13.0% | 09:30 | 2026-03-05 18:05 | a \\| b<br>c",
    "Sales | 007 | 2026-03-06 | -¥20.00 | 6.5% |  |  | 13800138000",
    "(hidden)  | 00009 | 2026-03-07 | ¥1.00 |  |  |  | Withdrawn",
    " |  |  | ¥1,214.57 | #DIV/0!",
    "## Sheet: Rates (hidden)",
    "TRUE",
]


def pdf(*pages, field=None):
    """Each page is one line of text. `field` is what a form's field on the first holds."""
    kids = " ".join(f"{5 + 2 * n} 0 R" for n in range(len(pages)))
    font = "/Font << /F 3 0 R >>"
    objects = [
        f"<< /Type /Catalog /Pages 2 0 R {f'/AcroForm << /Fields [4 0 R] /DR << {font} >> >>' if field else ''} >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} /MediaBox [0 0 600 800] /Resources << {font} >> >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
        f"<< /Type /Annot /Subtype /Widget /FT /Tx /T (sum) /V ({field}) /DA (/F 12 Tf) /F 4 /Rect [50 600 300 620] >>",
    ]
    for n, text in enumerate(pages):
        drawn, fields = f"BT /F 12 Tf 50 700 Td ({text}) Tj ET", "/Annots [4 0 R]" if field and not n else ""
        objects.append(f"<< /Type /Page /Parent 2 0 R /Contents {6 + 2 * n} 0 R {fields} >>")
        objects.append(f"<< /Length {len(drawn)} >>\nstream\n{drawn}\nendstream")
    body = "".join(f"{number} 0 obj\n{it}\nendobj\n" for number, it in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R >>\n%%EOF\n".encode()
