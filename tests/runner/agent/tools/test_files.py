import pytest

from deskhand_runner.agent.tools import search
from tests.support.packages import package

pytestmark = pytest.mark.reuses_server


def test_files_are_written_edited_read_and_found(server, model, begin):
    run = begin(server.install(package(files={"skills/tidy/SKILL.md": "Tidy up."})))
    model.does("Write", file_path="notes/日志.md", content="one\r\ntwo\r\ntwo\r\n")
    assert "2 times" in model.does("Edit", file_path="notes/日志.md", old_string="two", new_string="2")
    model.does("Edit", file_path="notes\\日志.md", old_string="one\ntwo", new_string="1\n2")
    assert server.staged_file(run, "notes/日志.md") == b"1\r\n2\r\ntwo\r\n"

    absolute = str(server.workspace() / "notes/日志.md")
    assert model.does("Read", file_path=absolute, offset=2, limit=1) == "2\t2\n[The file has 3 lines.]"
    assert model.does("Glob", pattern="notes/**/*.{md,txt}") == "notes/日志.md"
    found = model.does("Grep", pattern="^TWO$", output_mode="content", **{"-i": True, "-B": 1})
    assert found == "notes/日志.md:2:2\nnotes/日志.md:3:two"
    assert model.does("Skill", skill="tidy").startswith("Tidy up.")
    assert "failed: Is a directory" in model.does("Write", file_path="notes", content="")


def test_no_tool_reaches_out_of_the_workspace(server, model, begin, tmp_path):
    begin(server.install())
    (tmp_path / "private.js").write_text("a private word")
    (server.workspace() / "door").symlink_to(tmp_path)
    (server.workspace() / "window.js").symlink_to(tmp_path / "private.js")
    for path in (
        str(tmp_path / "private.js"),
        "../../../private.js",
        "..\\..\\..\\private.js",
        "door/private.js",
        "window.js",
        "a\0.js",
    ):
        for tool, args in {
            "Read": {"file_path": path},
            "Write": {"file_path": path, "content": ""},
            "Edit": {"file_path": path, "old_string": "a", "new_string": ""},
            "Glob": {"pattern": path},
            "Grep": {"pattern": ".", "path": path},
            "browser_run": {"file": path},
            "browser_upload_file": {"uid": "e1", "filePath": path},
        }.items():
            assert "Path not allowed" in model.does(tool, **args), (tool, path)
    assert model.does("Grep", pattern="private") == model.does("Glob", pattern="**") == "Nothing matches."
    assert (tmp_path / "private.js").read_text() == "a private word"


def test_a_runaway_pattern_is_stopped(server, model, begin, monkeypatch):
    monkeypatch.setattr(search, "SEARCH_SECONDS", 0.2)
    begin(server.install())
    model.does("Write", file_path="a", content="a" * 200 + "!")
    assert "took over" in model.does("Grep", pattern="(a|aa)+$")
