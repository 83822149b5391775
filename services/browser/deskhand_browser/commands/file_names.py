"""The name of a downloaded file. Older systems send it in their own encoding, and do not say so beside it. No I/O."""

import re
from contextlib import suppress
from email.message import EmailMessage
from pathlib import PurePosixPath
from urllib.parse import unquote_to_bytes, urlsplit


def file_name(disposition: bytes, url: str, encodings: list[str]) -> str:
    """`encodings` are those that the answer and its page declare. A name that none of them fits is not used."""
    header = EmailMessage()
    if b"filename*=" in disposition.lower():  # That one says its encoding, and the other is for old browsers.
        disposition = re.sub(rb'(?i);\s*filename=("[^"]*"|[^;]*)', b"", disposition)
    header["Content-Disposition"] = re.sub(rb"[\x80-\xff]", lambda it: b"%%%02X" % it[0][0], disposition).decode()
    given, own = header.get_filename() or "", PurePosixPath(urlsplit(url).path).name
    for name in (given, own if not given or PurePosixPath(own).suffix == PurePosixPath(given).suffix else ""):
        for encoding in ("utf-8", *encodings) if name else ():
            with suppress(UnicodeError, LookupError):
                return unquote_to_bytes(name).decode("gb18030" if encoding.lower() in ("gbk", "gb2312") else encoding)
    return f"download{PurePosixPath(given or own).suffix}"


def charset_in(content_type: str) -> str | None:
    found = re.search(r"""charset=["']?([\w-]+)""", content_type, re.IGNORECASE)
    return found[1] if found else None
