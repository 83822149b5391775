import pytest

from tests.support.packages import package, unpack
from tests.support.triggers import ECHOES, Trigger, subscribed
from tests.support.waiting import eventually

pytestmark = pytest.mark.reuses_server

WRITES = """async (run) => {
  await run.call('Write', { file_path: 'by-tool.txt', content: String(Math.random()) })
  await run.call('Bash', { command: 'mv folder* folder$RANDOM' })
  return JSON.stringify(run.trigger.payload)
}"""


def test_a_folder_is_watched_once_the_owner_allows_it_and_a_burst_of_saves_is_one_event(server, tmp_path):
    (inbox := tmp_path / "inbox").mkdir()
    subscription = subscribed("file", pattern="*.csv")[0] | {"config_key": "folder"}
    setting = {"key": "folder", "label": "Folder", "type": "string"}
    it = server.install(package(ECHOES, subscriptions=[subscription], config_schema=[setting]))
    it.change(config={"folder": str(inbox)})
    watch = Trigger(it)
    assert "nor among the folders that you allowed" in watch.get()["problems"][0]
    assert [need["subject"] for need in it.get("/needs")["items"]] == [str(inbox)]
    for closed in (server.data, server.data.parent, "/", "inbox"):
        assert it.try_change(folders=[{"path": str(closed)}]).status_code == 422

    it.change(folders=[{"path": str(inbox)}])
    watch.until_it_works()
    (inbox / "loop.csv").symlink_to("loop.csv")
    (inbox / "everything").symlink_to(tmp_path)
    for name in ("notes.txt", "gbk\udcd6.txt", "~$orders.csv", *["orders.csv"] * 5):
        (inbox / name).write_text("a,b")
    [payload] = watch.payloads(1)
    assert payload["action"] == "created"
    assert payload["filePath"] == str(inbox / "orders.csv")
    (inbox / "orders.csv").unlink()
    assert [it["action"] for it in watch.payloads(2)] == ["created", "deleted"]

    server.stop()
    unpack({"new/late.csv": b""}, inbox)
    server.start()
    assert watch.payloads(3)[-1]["relativePath"] == "new/late.csv"


def test_its_own_writes_do_not_set_it_off(server):
    unpack({"folder/old.txt": b""}, server.workspace())
    it = server.install(package(WRITES, subscriptions=[{"source": {"type": "file"}}]))
    it.change(mode="act", shell={"unsandboxed": True})
    watch = Trigger(it).until_it_works()
    (server.workspace() / "order.txt").write_text("One.")
    assert [delivery["state"] for delivery in watch.handled_deliveries(4)] == ["started", *["ignored"] * 3]
    (server.workspace() / "by-tool.txt").write_text("By the owner.")
    assert [payload["relativePath"] for payload in watch.payloads(2)] == ["order.txt", "by-tool.txt"]


@pytest.mark.parametrize("is_moved_into_place", [False, True])
def test_the_first_file_of_a_folder_that_is_made_later_starts_a_run(server, tmp_path, is_moved_into_place):
    prepared, inbox = unpack({"first.txt": b""}, tmp_path / "prepared"), server.workspace() / "inbox"
    watch = Trigger(server.install(package(ECHOES)), "file", path="inbox")
    eventually(lambda: "does not exist" in str(watch.get()["problems"]))
    if is_moved_into_place:
        prepared.rename(inbox)
    else:
        unpack({"first.txt": b""}, inbox)
    eventually(lambda: server.clock.advance(seconds=10) or watch.deliveries())
    [payload] = watch.payloads(1)
    assert payload["relativePath"] == "first.txt"
    assert payload["action"] == "created"
