"""The files of a submission, out of the form that carries them."""

from dataclasses import dataclass, field

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from deskhand_dhp.files import MAX_FILES, SPEC_NAMES, Files, read_loose, read_zip
from deskhand_service.errors import Refusal, TooLarge
from deskhand_service.routes import Upload

_HOW = "Send a form with one part 'dhpkg' (curl -F dhpkg=@FILE), or a part 'spec' and a part for each file."


def submitted_files(upload: Upload) -> Files:
    parts = _parts(upload)
    names = [name for name, _ in parts]
    if "dhpkg" in names:
        if len(parts) > 1:
            raise Refusal(f"The form has other parts beside 'dhpkg'. {_HOW}")
        if parts[0][1].endswith((b".dhpkg", b".zip")):
            raise Refusal("The form holds the file's name, and not the file. With curl, put @ before it.")
        return read_zip(parts[0][1])
    if "spec" not in names:
        raise Refusal(f"The form has no package in it. {_HOW}")
    # A client may send the spec twice, once as the spec and once as a file.
    spec = dict(parts)["spec"]
    others = [(name, data) for name, data in parts if not (name in SPEC_NAMES and data == spec)]
    return read_loose((SPEC_NAMES[0] if name == "spec" else name, data) for name, data in others)


@dataclass
class _Part:
    headers: bytearray = field(default_factory=bytearray)
    data: bytearray = field(default_factory=bytearray)

    @property
    def name(self) -> str:
        headers = (line.partition(b"\0") for line in bytes(self.headers).split(b"\n"))
        disposition = next((value for name, _, value in headers if name.lower() == b"content-disposition"), b"")
        return parse_options_header(disposition)[1].get(b"name", b"").decode()


def _parts(upload: Upload) -> list[tuple[str, bytes]]:
    """Starlette's own reader takes a form that stops halfway for a whole one, and decodes a part with no file name."""
    kind, options = parse_options_header(upload.content_type)
    if kind != b"multipart/form-data" or not options.get(b"boundary"):
        raise Refusal(f"The body is not a multipart form. {_HOW}")
    parts: list[_Part] = []
    ends: list[bool] = []

    def begin() -> None:
        if len(parts) > MAX_FILES:
            raise TooLarge(f"The form holds more than {MAX_FILES:,} files.")
        parts.append(_Part())

    try:
        MultipartParser(
            options[b"boundary"],
            {
                "on_part_begin": begin,
                "on_header_field": lambda data, start, end: parts[-1].headers.extend(data[start:end] + b"\0"),
                "on_header_value": lambda data, start, end: parts[-1].headers.extend(data[start:end] + b"\n"),
                "on_part_data": lambda data, start, end: parts[-1].data.extend(data[start:end]),
                "on_end": lambda: ends.append(True),
            },
        ).write(upload.data)
        named = [(part.name, bytes(part.data)) for part in parts]
    except (FormParserError, UnicodeDecodeError) as error:
        raise Refusal(f"The form is damaged: {error}") from None
    if not ends:
        raise Refusal("The form is cut off before its end. Send it again.")
    return named
