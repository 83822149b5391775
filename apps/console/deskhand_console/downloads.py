"""Files that a run or a package made. None may ever run as a page of ours."""

from starlette.responses import Response

from deskhand_service.routes import Attachment

# Not SVG, which can hold a script.
PICTURES = {"png": "image/png", "jpg": "image/jpeg", "jpeg": "image/jpeg", "gif": "image/gif", "webp": "image/webp"}


def picture_type(name: str) -> str | None:
    return PICTURES.get(name.rpartition(".")[2].lower())


def download(name: str, data: bytes) -> Response:
    return Attachment(name, data, picture_type(name) or "application/octet-stream").response()


def as_text(data: bytes) -> str | None:
    try:
        return None if b"\0" in data else data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return None
