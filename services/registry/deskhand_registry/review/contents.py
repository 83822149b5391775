"""Rules about what should not have been left in a package."""

from collections.abc import Iterator

from deskhand_dhp.inspection.addresses import Host, hosts_in, is_among, reach_of
from deskhand_dhp.inspection.keys import declared_keys, keys_in
from deskhand_dhp.inspection.passages import MAX_READ_BYTES
from deskhand_dhp.placeholders import placeholders
from deskhand_dhp.store_format import ARCHIVE, LOOSE
from deskhand_registry.review.case import Case, Remark

_PROGRAM_MARKS = (b"\x7fELF", b"MZ", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"\0asm")
_PROGRAMS = (".exe", ".dll", ".so", ".dylib", ".msi", ".scr", ".jar", ".pyc", ".node")
_UNREAD_CODE = (".sh", ".bash", ".py", ".ps1", ".bat", ".cmd", ".vbs", ".rb", ".pl", ".php", ".ts", ".html", ".htm")
_PICTURE_MARKS = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"RIFF")


def secrets(case: Case) -> Iterator[Remark]:
    found = [*declared_keys(case.package), *(key for passage in case.reading.passages for key in keys_in(passage))]
    for what, file, line in found:
        yield Remark("fail", f"holds a secret ({what}); take it out, and change it", file, line)


def private_addresses(case: Case) -> Iterator[Remark]:
    for name, file, line, is_certain in _hosts(case):
        if reach_of(name) == "private":
            yield Remark(
                "fail" if is_certain else "warn", f"{name} is a private address; make it a setting", file, line
            )
        elif reach_of(name) == "loopback":
            yield Remark("warn", f"{name} is the machine of whoever runs it", file, line)


def placeholder_addresses(case: Case) -> Iterator[Remark]:
    for passage in case.reading.passages:
        # A README is the place for examples.
        if passage.line is None and passage.file.lower() != "readme.md":
            for found in placeholders(passage.file, passage.text):
                address = found.message.partition(" ")[0]
                yield Remark("warn", f"{address} is a placeholder, and leads nowhere", found.file, found.line)


def files(case: Case) -> Iterator[Remark]:
    binary = set(case.reading.binary)
    for name, data in case.package.files.items():
        if name.lower() == ARCHIVE or f"{name.lower()}/".startswith(LOOSE):
            yield Remark("fail", "a store needs this name for itself; rename it", name)
        elif name.lower().endswith(_PROGRAMS) or (name in binary and data.startswith(_PROGRAM_MARKS)):
            yield Remark("fail", "is a compiled program, which nobody can review", name)
        elif name in binary and not data.startswith(_PICTURE_MARKS):
            yield Remark("warn", "is neither text nor a picture, and was not read", name)
        elif name.lower().endswith(_UNREAD_CODE) or data.startswith(b"#!"):
            yield Remark("warn", "is code in a language that the rules do not read", name, 1)
    for name in case.reading.unread:
        yield Remark("warn", f"was not read: the package holds more than {MAX_READ_BYTES >> 20} MB of text", name)


def _hosts(case: Case) -> Iterator[Host]:
    for passage in case.reading.passages:
        yield from (host for host in hosts_in(passage) if not is_among(host.name, case.own_hosts))
