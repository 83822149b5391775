"""Reads a PDF, page by page. A page that has no text to speak of comes as a picture."""

import base64
import io
import re
from typing import Any

import pypdfium2
from pypdfium2 import raw

from deskhand_runner.platform.documents.orders import BadFile, Contents, Reading

MAX_PAGES = 1_000
PICTURE_PIXELS = 1_800
# A scanner may stamp a line of text on each page.
LONGEST_STAMP = 200


def read(data: bytes, wanted: Reading) -> Contents:
    document, contents = _opened(data), Contents()
    if len(document) > MAX_PAGES:
        raise BadFile(f"has {len(document):,} pages, and at most {MAX_PAGES:,} are read.")
    if (wanted.page or 0) > len(document):
        raise BadFile(f"has {len(document)} pages.")
    for number in [wanted.page] if wanted.page else range(1, len(document) + 1):
        page = _with_its_fields(document, number)
        text = page.get_textpage().get_text_bounded().replace("\x02", "-")
        is_garbled = len(re.findall(r"[\x00-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]", text)) > len(text) / 5
        is_shown = wanted.offset <= len(contents.lines) < wanted.offset + wanted.limit
        contents.lines += [f"## Page {number}", *([] if is_garbled else filter(str.strip, text.splitlines()))]
        if not (is_garbled or _is_scanned(page, text)):
            continue
        if is_shown and not contents.picture:
            contents.picture = _picture_of(page)
            contents.lines.append("[This page is scanned. It comes as a picture.]")
        else:
            contents.lines.append(f"[This page is scanned. Read it with page={number} to see it.]")
    return contents


def _opened(data: bytes) -> Any:
    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise BadFile("has a password. Ask for a copy without one.") from None
        raise
    document.init_forms()
    return document


def _with_its_fields(document: Any, number: int) -> Any:
    """What was typed into a form is no part of a page's text until it is flattened."""
    page = document[number - 1]
    if document.formenv and raw.FPDFPage_GetAnnotCount(page):
        page.flatten()
        page.close()
        return document[number - 1]
    return page


def _is_scanned(page: Any, text: str) -> bool:
    if len(text) > LONGEST_STAMP:
        return False
    if not text.strip():
        return any(True for _ in page.get_objects())
    boxes = (it.get_bounds() for it in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(area > page.get_width() * page.get_height() / 4)


def _picture_of(page: Any) -> str:
    picture = page.render(scale=PICTURE_PIXELS / max(page.get_size())).to_pil().convert("RGB")
    picture.save(jpeg := io.BytesIO(), "JPEG", quality=80)
    return base64.b64encode(jpeg.getvalue()).decode()
