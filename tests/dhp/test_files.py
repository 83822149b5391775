import io
import stat
import struct
import unicodedata
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deskhand_dhp.files import MAX_FILES, read_path, read_zip, write_zip
from deskhand_dhp.findings import PackageError
from tests.support.packages import package, unpack, zipped

FILES = package(files={"skills/list/index.js": "async () => 1", "assets/说明.md": "你好", "assets/café.txt": ""})


class UnflaggedName(zipfile.ZipInfo):
    encoding = "utf-8"

    def _encodeFilenameFlags(self):
        return self.filename.encode(self.encoding), self.flag_bits


def test_a_finder_zip_is_read_whole():
    litter = {".DS_Store": b"", "skills/.DS_Store": b"", "skills/": b""}
    entries = {f"审批/{unicodedata.normalize('NFD', name)}": data for name, data in (FILES | litter).items()}
    entries["__MACOSX/审批/._spec.yaml"] = b"\0\5"
    assert read_zip(zipped({UnflaggedName(name): data for name, data in entries.items()})) == FILES


def test_a_chinese_windows_zip_is_read_whole(monkeypatch):
    monkeypatch.setattr(UnflaggedName, "encoding", "gbk")
    entries = {f"审批/{name}".replace("/", "\\"): data for name, data in (FILES | {"Thumbs.db": b""}).items()}
    assert read_zip(zipped({UnflaggedName(name): data for name, data in entries.items()})) == FILES


def test_a_folder_an_archive_and_a_bare_spec_are_all_read(tmp_path):
    folder = unpack(FILES | {".git/HEAD": b""}, tmp_path / "folder")
    (tmp_path / "a.dhpkg").write_bytes(write_zip(FILES))
    assert read_path(folder) == read_path(tmp_path / "a.dhpkg") == FILES
    assert read_path(folder / "spec.yaml") == {"spec.yaml": FILES["spec.yaml"]}


def link(name):
    info = zipfile.ZipInfo(name)
    info.external_attr = stat.S_IFLNK << 16
    return info


@pytest.mark.parametrize(
    ("extra", "said"),
    [
        ({"../x": b""}, "../x: '..' is not allowed"),
        ({"skills\\..\\..\\x": b""}, "'..' is not allowed"),
        ({"/etc/x": b""}, "absolute path"),
        ({"C:/x": b""}, "absolute path"),
        ({link("skills/x"): b"/etc"}, "skills/x: is a link"),
        ({"SPEC.yaml": b""}, "twice"),
        ({"spec.yaml/x": b""}, "also a file"),
        ({f"a/{n}": b"" for n in range(MAX_FILES)}, "more than 5,000 files"),
    ],
)
@pytest.mark.limit("files.MAX_FILES")
def test_a_bad_entry_is_named(extra, said):
    with pytest.raises(PackageError, match=said):
        read_zip(zipped(package() | extra))


def test_a_link_in_a_folder_is_refused(tmp_path):
    (unpack(package(), tmp_path) / "skills").symlink_to(tmp_path.parent)
    with pytest.raises(PackageError, match="skills: is a link"):
        read_path(tmp_path)


def test_a_missing_or_misplaced_spec_is_explained():
    with pytest.raises(PackageError, match=r"no spec\.yaml; rename spec\.yaml\.txt"):
        read_zip(zipped({"spec.yaml.txt": b""}))
    with pytest.raises(PackageError, match="give that folder alone"):
        read_zip(zipped({"a/spec.yaml": b"", "b/spec.yaml": b""}))


@pytest.mark.limit("files.MAX_UNPACKED_BYTES")
def test_a_zip_bomb_is_refused_whether_or_not_it_admits_its_size():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as z, z.open("spec.yaml", "w") as file:
        for _ in range(201):
            file.write(bytes(1 << 20))
    with pytest.raises(PackageError, match="larger than 200 MB when unpacked"):
        read_zip(buffer.getvalue())
    with pytest.raises(PackageError, match="damaged"):
        read_zip(buffer.getvalue().replace(struct.pack("<I", 201 << 20), struct.pack("<I", 10)))


@given(st.lists(st.tuples(st.integers(0, len(write_zip(FILES)) - 1), st.integers(0, 255)), max_size=4))
def test_a_damaged_zip_is_read_or_refused(damage):
    data = bytearray(write_zip(FILES))
    for position, byte in damage:
        data[position] = byte
    try:
        files = read_zip(bytes(data))
    except PackageError as refusal:
        assert str(refusal)
    else:
        assert set(files.values()) <= set(FILES.values())
