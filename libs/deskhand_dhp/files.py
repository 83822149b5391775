"""A package's files: out of a folder or a zip, and back into a zip."""

import codecs
import io
import os
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path, PurePath
from typing import NamedTuple

from deskhand_dhp.fields import inner_path
from deskhand_dhp.findings import refusal

MAX_PACKED_BYTES = 50 * 1024 * 1024
MAX_UNPACKED_BYTES = 200 * 1024 * 1024
MAX_FILES = 5_000
SPEC_NAMES = ("spec.yaml", "spec.yml")
GUIDE = "SKILL.md"

Files = dict[str, bytes]

_LITTER = {"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini", ".git"}
_UTF8_NAME_FLAG = 0x800
_ENCRYPTED_FLAG = 0x1
_LINKS_REFUSED = "is a link or a special file; a package holds only plain files"


class _Entry(NamedTuple):
    name: str
    size: int
    read: Callable[[], bytes]


def read_path(path: Path) -> Files:
    """The files of a folder, an archive or a bare spec."""
    try:
        if path.is_dir():
            return _gather(_folder_entries(path))
        with path.open("rb") as file:
            data = file.read(MAX_PACKED_BYTES + 1)
    except OSError as error:
        raise refusal(error.strerror or "cannot be read", str(error.filename or path)) from None
    return read_file(str(path), data)


def read_file(name: str, data: bytes) -> Files:
    """The files of an archive or a bare spec."""
    if PurePath(name).name.casefold() == GUIDE.casefold():
        return {GUIDE: data}
    suffix = PurePath(name).suffix.lower()
    is_archive = suffix in (".zip", ".dhpkg") or data.startswith(b"PK\x03\x04")
    if not is_archive and suffix not in (".yaml", ".yml", ".json", ".txt", ""):
        raise refusal("is not a package: give a folder, a .zip, a .dhpkg or a spec.yaml", name)
    return read_zip(data) if is_archive else {SPEC_NAMES[0]: data}


def read_zip(data: bytes) -> Files:
    if len(data) > MAX_PACKED_BYTES:
        raise refusal(f"the archive is larger than {MAX_PACKED_BYTES >> 20} MB")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return _gather(_zip_entries(archive))
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError) as error:
        raise refusal(f"the archive is not a zip, or is damaged ({error})") from None


def read_loose(files: Iterable[tuple[str, bytes]]) -> Files:
    """Files that came one by one, held to the same rules as an archive's."""
    return _gather(_Entry(name, len(data), partial(bytes, data)) for name, data in files if not _is_litter(name))


def write_zip(files: Files) -> bytes:
    """The same files always give the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in sorted(files):
            info = zipfile.ZipInfo(name)
            info.create_system, info.external_attr = 3, (stat.S_IFREG | 0o644) << 16
            archive.writestr(info, files[name], zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def encoding_of(data: bytes) -> str:
    """YAML allows UTF-16 that is marked as such. Stored packages hold some, and their hashes forbid converting them."""
    return "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"


def text_of(data: bytes) -> str:
    return data.decode(encoding_of(data), errors="replace")


def _is_litter(name: str) -> bool:
    return any(part in _LITTER or part.startswith("._") for part in name.replace("\\", "/").split("/"))


def _folder_entries(folder: Path, prefix: str = "") -> Iterator[_Entry]:
    for entry in os.scandir(folder):
        name = prefix + entry.name
        if _is_litter(name):
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from _folder_entries(Path(entry), f"{name}/")
        elif entry.is_file(follow_symlinks=False):
            yield _Entry(name, entry.stat().st_size, Path(entry).read_bytes)
        else:
            raise refusal(_LINKS_REFUSED, name)


def _zip_entries(archive: zipfile.ZipFile) -> Iterator[_Entry]:
    def read(info: zipfile.ZipInfo) -> bytes:
        # Asking for the declared size keeps an entry that lies about it from filling memory.
        with archive.open(info) as file:
            return file.read(info.file_size + 1)

    for info in archive.infolist():
        name = _zip_name(info)
        if name.endswith(("/", "\\")) or _is_litter(name):
            continue
        if stat.S_IFMT(info.external_attr >> 16) not in (0, stat.S_IFREG):
            raise refusal(_LINKS_REFUSED, name)
        if info.flag_bits & _ENCRYPTED_FLAG:
            raise refusal("is encrypted; zip the package without a password", name)
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise refusal("is not compressed with Deflate, as an ordinary zip is", name)
        yield _Entry(name, info.file_size, partial(read, info))


def _zip_name(info: zipfile.ZipInfo) -> str:
    """Finder writes UTF-8 names and Chinese Windows writes GB2312, and neither says so."""
    if not info.flag_bits & _UTF8_NAME_FLAG:
        for encoding in ("utf-8", "gb2312"):
            try:
                return info.orig_filename.encode("cp437").decode(encoding)
            except UnicodeDecodeError:
                continue
    return info.orig_filename


def _gather(entries: Iterable[_Entry]) -> Files:
    """Checks every name and the total size before anything is read."""
    found: dict[str, _Entry] = {}
    taken: set[str] = set()
    size = 0
    for entry in entries:
        try:
            name = inner_path(unicodedata.normalize("NFC", entry.name))
        except ValueError as error:
            raise refusal(str(error), entry.name.encode(errors="replace").decode()) from None
        if name.lower() in taken:
            raise refusal("is in the package twice (names that differ only in case count as one)", name)
        taken.add(name.lower())
        found[name] = entry
        size += entry.size
        if len(found) > MAX_FILES:
            raise refusal(f"the package holds more than {MAX_FILES:,} files")
        if size > MAX_UNPACKED_BYTES:
            raise refusal(f"the package is larger than {MAX_UNPACKED_BYTES >> 20} MB when unpacked", name)
    for name in found:
        if any(name[:end].lower() in taken for end, character in enumerate(name) if character == "/"):
            raise refusal("is inside a folder that is also a file", name)
    root = _root(found)
    return {name.removeprefix(root): entry.read() for name, entry in sorted(found.items())}


def _root(names: Iterable[str]) -> str:
    """The folder that holds the spec. Zipping a folder puts everything one level down."""
    specs = [name for name in names if name.rpartition("/")[2] in SPEC_NAMES]
    close = [name for name in names if name.rpartition("/")[2].lower().startswith("spec.")]
    if not close:  # A skill may come as Claude Code keeps it, with no spec.
        specs = [name for name in names if name.rpartition("/")[2] == GUIDE and name.count("/") < 2]
    if not specs:
        raise refusal("the package has no spec.yaml" + (f"; rename {close[0]}" if close else ""))
    top = min(specs, key=lambda name: name.count("/"))
    root = top[: top.rfind("/") + 1]
    if outside := [name for name in names if not name.startswith(root)]:
        raise refusal(f"is outside {root}, the folder with the spec; give that folder alone", outside[0])
    return root
