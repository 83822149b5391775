"""Each way in which a page takes a file."""

import pytest

pytestmark = pytest.mark.reuses_server

SEND = (
    "<script>send = async (files) => post(await Promise.all([...files].map(async (it) =>"
    " it.name + await it.text())))</script>"
)
WAYS = {
    "an input": "<input type=file multiple title=Attach onchange=send(this.files)>",
    "the label of a hidden input": (
        "<input id=f type=file multiple hidden onchange=send(this.files)><label for=f>Attach</label>"
    ),
    "a button that opens a hidden input": """<input id=f type=file multiple hidden onchange=send(this.files)>
        <button onclick="setTimeout(() => f.click(), 200)">Attach</button>""",
    "an input that is in no page": """<button onclick="Object.assign(document.createElement('input'),
        {type: 'file', multiple: true, onchange: (e) => send(e.target.files)}).click()">Attach</button>""",
    "the file system's picker": """<button onclick="showOpenFilePicker({multiple: true})
        .then((all) => Promise.all(all.map((it) => it.getFile()))).then(send)">Attach</button>""",
    "a drop": """<div ondragover="return false"
        ondrop="send(event.dataTransfer.files); return false">Attach here</div>""",
    "a drop that is read after an await": """<div
        ondrop="Promise.resolve(event.dataTransfer).then((it) => send(it.files)); return false">Attach here</div>""",
    "a drop that takes folders too": """<div ondrop="Promise.all([...event.dataTransfer.items].map((it) =>
        new Promise((done) => it.webkitGetAsEntry().file(done)))).then(send); return false">Attach here</div>""",
    "a paste": """<textarea title=Attach onpaste="send(event.clipboardData.files)"></textarea>""",
}


@pytest.fixture
def files(server):
    for name in ("a.txt", "b.txt"):
        (server.workspace() / name).write_text(":收据")


@pytest.mark.parametrize("way", WAYS)
def test_files_reach_the_site(act_driver, files, way):
    act_driver.opens(SEND + WAYS[way])
    assert "Chose a.txt, b.txt" in act_driver.does(
        "browser_upload_file", uid=act_driver.uid("Attach"), filePath=["a.txt", "b.txt"]
    )
    assert act_driver.posted() == ["a.txt:收据,b.txt:收据"]


def test_a_form_sends_the_file_that_was_chosen(act_driver, files):
    act_driver.opens(
        "<form method=post action=/done enctype=multipart/form-data><input type=file name=f><button>Send</button>"
    )
    act_driver.does("browser_upload_file", uid=act_driver.uid("f"), filePath="a.txt")
    act_driver.clicks("Send")
    assert 'filename="a.txt"\r\nContent-Type: text/plain\r\n\r\n:收据\r\n' in act_driver.posted()[0]


def test_what_takes_no_files_says_so_although_the_page_cancels_every_drop(act_driver, files):
    act_driver.opens("<button>Attach</button><script>ondragover = ondrop = () => false</script>")
    assert "takes no files" in act_driver.does("browser_upload_file", uid=act_driver.uid("Attach"), filePath="a.txt")


def test_a_click_that_opens_a_chooser_says_how_to_go_on(act_driver):
    act_driver.opens(WAYS["a button that opens a hidden input"])
    assert "Call browser_upload_file" in act_driver.clicks("Attach")
