"""What kind a file is, by its content: a download's name says little."""

import io
import zipfile
from typing import Literal

from deskhand_runner.platform.documents.orders import BadFile

MAX_UNPACKED_BYTES = 200 * 1024 * 1024
SUFFIXES = (".xlsx", ".xlsm", ".xls", ".docx", ".doc", ".pptx", ".ppt", ".pdf")

Kind = Literal["xlsx", "xls", "docx", "pptx", "pdf", "text"]

_BY_FOLDER: dict[str, Kind] = {"xl": "xlsx", "word": "docx", "ppt": "pptx"}
_BY_STREAM = {
    "EncryptedPackage": "has a password. Ask for a copy without one.",
    "WordDocument": "is in Word's old format. Ask for it as docx or PDF.",
    "PowerPoint Document": "is in PowerPoint's old format. Ask for it as pptx or PDF.",
}


def container_of(data: bytes) -> Literal["zip", "ole", "pdf"] | None:
    if data.startswith(b"PK\x03\x04"):
        return "zip"
    return (
        "ole" if data.startswith(b"\xd0\xcf\x11\xe0") else "pdf" if data[:1024].lstrip().startswith(b"%PDF-") else None
    )


def kind_of(data: bytes, suffix: str) -> Kind:
    match container_of(data):
        case "zip":
            return _kind_of_zip(data)
        case "ole":
            found = (why for stream, why in _BY_STREAM.items() if f"{stream}\0".encode("utf-16-le") in data)
            # A workbook may have a document embedded in it.
            if (why := next(found, None)) and not (suffix == ".xls" and "Workbook\0".encode("utf-16-le") in data):
                raise BadFile(why)
            return "xls"
        case "pdf":
            return "pdf"
    if suffix == ".pdf" and b"%PDF-" in data[:1024]:
        return "pdf"
    if suffix in SUFFIXES and (suffix != ".xls" or not data):  # Many systems export text or a web page as .xls.
        what = "is empty" if not data else "holds a web page" if data.lstrip()[:1] == b"<" else "is broken"
        raise BadFile(f"{what}, and is no {suffix[1:]} file.")
    return "text"


def _kind_of_zip(data: bytes) -> Kind:
    parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
    if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
        raise BadFile(f"is larger than {MAX_UNPACKED_BYTES >> 20} MB once it is unpacked.")
    names = {part.filename for part in parts}
    if "xl/workbook.bin" in names:
        raise BadFile("is a binary workbook (xlsb). Ask for it as xlsx.")
    if "mimetype" in names:
        raise BadFile("is an OpenDocument file or an e-book. Ask for it as xlsx, docx, pptx or PDF.")
    folders = {name.partition("/")[0] for name in names if "[Content_Types].xml" in names}
    if kind := next((kind for folder, kind in _BY_FOLDER.items() if folder in folders), None):
        return kind
    raise BadFile("is a zip archive, and no office file.")
