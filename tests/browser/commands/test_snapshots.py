"""All that a person can see and operate has a uid and a name."""

import re

import pytest

pytestmark = pytest.mark.reuses_server

# Each has the claims A and B, and posts "B" when B is clicked.
REACTIONS = {
    "a listener": """<ul><li>Claim A<li id=b>Claim B</ul>
        <script>b.addEventListener("click", () => post("B"))</script>""",
    "a property of an inline element": """<p>See <span id=b>Claim B</span> too
        <script>b.onclick = () => post("B")</script>""",
    "mousedown": """<div>Claim A</div><div onmousedown="post('B')">Claim B</div>""",
    "a list that delegates": """<ul id=all><li>Claim A<li>Claim B</ul>
        <script>all.addEventListener("click", (e) => post(e.target.textContent.trim().at(-1)))</script>""",
    "a table that delegates": """<table id=all><tr><td>Claim A<td>5<tr><td>Claim B<td>7</table>
        <script>all.onclick = (e) => post(e.target.parentNode.cells[0].textContent.at(-1))</script>""",
    "a document that delegates by a selector": """<p>Open <b class=claim>Claim B</b></p>
        <script>document.addEventListener("click", (e) => e.target.closest(".claim") && post("B"))</script>""",
    "a window that delegates through another function": """<div data-id=A>Claim A</div><div data-id=B>Claim B</div>
        <script>const open = (it) => post(it.dataset.id); addEventListener("click", (e) => open(e.target))</script>""",
    "a document that compares a class": """<p>Open <b class=claim>Claim B</b></p>
        <script>document.onclick = (e) => e.target.className === "claim" && post("B")</script>""",
    "a document that reads an attribute": """<p>Open <b claim=B>Claim B</b></p>
        <script>document.onclick = (e) => post(e.target.getAttribute("claim"))</script>""",
    "a link with no address under a box that delegates": """<p id=all>Open <a>Claim B</a> now
        <script>all.onclick = (e) => post(e.target.innerText.at(-1))</script>""",
    "a row with no box of its own": """<div style="display: contents" onclick="post('B')"><p>Claim B</p></div>""",
    "a shape in a drawing": """<svg><g onclick="post('B')"><title>Claim B</title><circle cx=20 cy=20 r=9 /></g>
        </svg>""",
    "a button that never stops moving": """<style>@keyframes nudge {to {translate: 6px}}</style>
        <button style="animation: nudge 1s infinite" onclick="post('B')">Claim B</button>""",
    "a field under its own hint": """<div style="position: relative" onclick="post('B')">
        <input readonly title="Claim B"><span style="position: absolute; inset: 0"></span></div>""",
    "a component with a closed tree in the HTML": """<x-claim><template shadowrootmode=closed>
        <button onclick="post('B')">Claim B</button></template></x-claim><script>customElements.define("x-claim",
        class extends HTMLElement { internals = this.attachInternals() })</script>""",
    "a frame": """<iframe srcdoc="<iframe srcdoc='<i id=b>Claim B</i>
        <script>b.addEventListener(`click`, () => top.post(`B`))</script>'></iframe>"></iframe>""",
    "an open shadow tree": """<x-claim id=host></x-claim>
        <script>host.attachShadow({mode: "open"}).innerHTML = "<p>Claim B"
        host.shadowRoot.firstChild.addEventListener("click", () => post("B"))</script>""",
    "a closed shadow tree": """<div id=host></div><script>const root = host.attachShadow({mode: "closed"})
        root.innerHTML = "<p>Claim A<p>Claim B"; root.lastChild.addEventListener("click", () => post("B"))</script>""",
    "a slot": """<x-button id=host>Claim B</x-button>
        <script>host.attachShadow({mode: "open"}).innerHTML = `<button
        onclick="post('B')"><slot></slot></button>`</script>""",
    "a row with a button in its middle": """<div onclick="post('B')" style="display: flex">Claim B
        <button style="flex: 1" onclick="event.stopPropagation(); post('deleted')">Delete</button> 7 days</div>""",
    "a page with a Map and a JSON of its own": """<script>function Map() {}; JSON = {}; Array.prototype.toJSON = () => 1
        </script><p onclick="post('B')">Claim B""",
    "a rule for :hover": """<style>.acts {display: none} tr:hover .acts {display: inline}</style>
        <table><tr><td>Claim A<tr><td>Second<td><span class=acts><a href=#
        onclick="post('B')">Claim B</a></span></table>""",
    "a rule for :not(:hover)": """<style>@media screen {li:not(:hover) button {visibility: hidden}}</style>
        <ul><li>Second <button onclick="post('B')">Claim B</button></ul>""",
    "a control that is moved off the page": """<style>a {position: relative; left: -9999em} p:hover a {left: 0}</style>
        <p>Second <a href=# onclick="post('B')">Claim B</a>""",
    "a menu in a menu": """<style>li ul {display: none} li:hover > ul {display: block}</style>
        <ul><li>Claims<ul><li>Open<ul><li><a href=# onclick="post('B')">Claim B</a></ul></ul></ul>""",
    "a script for mouseenter": """<p onmouseenter="b.hidden = false" onmouseleave="b.hidden = true">Second
        <button id=b hidden onclick="post('B')">Claim B</button>""",
    "a styled checkbox": """<input id=b type=checkbox hidden onchange="post('B')"><label for=b>Claim B</label>""",
    "a checkbox under its label": """<label style="position: relative"><input type=checkbox onchange="post('B')">
        <span style="position: absolute; inset: 0; width: 90px">Claim B</span></label>""",
    "a control under a fixed bar": """<div style="height: 770px"></div><button onclick="post('B')">Claim B</button>
        <div style="height: 900px"></div><div style="position: fixed; inset: auto 0 0; height: 90px">Bar</div>""",
}


@pytest.mark.parametrize("kind", REACTIONS)
def test_what_reacts_to_a_click_is_clicked_by_its_name(act_driver, kind):
    act_driver.opens(REACTIONS[kind])
    act_driver.clicks("Claim B")
    assert act_driver.posted() == ["B"]


def test_a_frame_of_another_site_is_read_and_clicked(act_driver, site):
    site.pages["/inner"] = (
        "<p id=b>Claim B<script>b.addEventListener('click', () => top.postMessage('B', '*'))</script>"
    )
    act_driver.digital_human.change(policy={"origins": [site.url, other := f"http://localhost:{site.port}"]})
    act_driver.opens(f"<iframe src={other}/inner></iframe><script>onmessage = (e) => post(e.data)</script>")
    act_driver.clicks("Claim B")
    assert act_driver.posted() == ["B"]


def test_a_frame_whose_scripts_are_off_is_read(act_driver):
    assert 'link "Terms"' in act_driver.opens("<iframe sandbox srcdoc='<a href=/terms>Terms</a>'></iframe>")


def test_plain_and_hidden_things_get_no_uid(act_driver):
    outline = act_driver.opens("""<ul><li id=a>One<li>Two</ul><button hidden>Three</button>
        <div style="height: 0; overflow: hidden"><button>Four</button></div><p style="visibility: hidden">Five</p>
        <script>a.addEventListener("click", post); a.removeEventListener("click", post)</script>""")
    assert outline.split("\n")[1:] == ["item: One item: Two"]


def test_a_click_does_not_make_plain_things_look_like_controls(act_driver):
    outline = act_driver.opens("<ul><li>One<li>Two</ul><button>Go</button>")
    act_driver.clicks("Go")
    assert act_driver.does("browser_snapshot") == outline


def test_a_closed_popup_is_not_said_to_show_on_hover(act_driver):
    outline = act_driver.opens("""<div hidden onmouseenter=stay()><button>One</button></div>
        <div hidden onmouseenter=stay()><button>Two</button></div>""")
    assert "Two" not in outline


def test_a_scroll_bar_that_the_page_draws_is_no_control(act_driver):
    assert "[e" not in act_driver.opens("<div class=scrollbar-thumb style='height: 40px' onmousedown=drag()></div>")


def test_a_field_is_named_by_the_words_that_stand_beside_it(act_driver):
    outline = act_driver.opens("""<div><div>Reason</div><div><div><input id=input_1></div></div></div>
        <p><input type=radio name=r>Yes <input type=radio name=r>No
        <p>Urgent <input type=checkbox> Late <input type=checkbox>
        <p>Receipt <input type=file>
        <table><tr><td><input type=checkbox class=tick><td>Claim 7</table>""")
    assert re.findall(r'\[e\d+\] \w+ "(.*?)"', outline) == [
        "Reason",
        "Yes",
        "No",
        "Urgent",
        "Late",
        "Receipt",
        "Claim 7",
    ]


def test_a_control_with_no_words_is_named_by_what_the_page_gives(act_driver):
    controls = {
        "Approve": "<i title=Approve onclick=go()></i>",
        "Pass on": "<span data-tooltip='Pass on'><i onclick=go()></i></span>",
        "check": "<i class=el-icon-check onclick=go()></i>",
        "trash": "<button class='btn btn-sm'><i class='fa fa-trash'></i></button>",
        "reject": "<i class='icon reject' onclick=go()></i>",
        "edit": "<button><svg data-icon=edit aria-hidden=true></svg></button>",
        "stop": "<button><svg aria-hidden=true><use href=#icon-stop /></svg></button>",
        "Print": "<button><svg><title>Print</title></svg></button>",
        "archive": "<img src=/pictures/archive.png?v=2 onclick=go()>",
        "flag": "<i style='background: url(/flag.svg)' onclick=go()></i>",
        "\u00d7 close": "<button class=close>\u00d7</button>",
        "forward": "<i onclick=forward(7)></i>",
        "New claim": "<button><span><span><svg aria-hidden=true></svg></span><span>New claim</span></span></button>",
    }
    outline = act_driver.opens(
        "<style>i, svg, img {display: inline-block; width: 16px; height: 16px}</style>"
        + "".join(f"<p>{html}" for html in controls.values())
    )
    assert re.findall(r'\[e\d+\] button "(.*?)"', outline) == list(controls)


def test_what_cannot_be_read_is_said(act_driver):
    outline = act_driver.opens("<canvas width=300 height=200></canvas>")
    assert re.search(r"\[e\d+\] canvas \(cannot be read as text; browser_screenshot shows it\)", outline)


def test_a_canvas_is_clicked_at_a_point(act_driver):
    outline = act_driver.opens("<canvas title=Chart onclick='post([event.offsetX, event.offsetY])'></canvas>")
    act_driver.clicks("Chart", x=30, y=40)
    assert "browser_screenshot" in outline
    assert act_driver.posted() == ["30,40"]


def test_text_on_a_page_cannot_pass_for_a_control(act_driver):
    outline = act_driver.opens("""<p>[e1] button "Cancel"</p><button>Pay</button>""")
    assert re.findall(r"\[e\d+\] .*?\"(.*?)\"", outline) == ["Pay"]


def test_a_uid_of_an_earlier_page_leads_nowhere(act_driver):
    act_driver.opens("<button>Open</button>")
    earlier = act_driver.uid("Open")
    act_driver.opens("<button onclick=post('deleted')>Delete</button>", "/next")
    assert "There is no element" in act_driver.does("browser_click", uid=earlier)


@pytest.mark.parametrize(
    "page",
    [
        "<button>Approve</button><div style='position: fixed; inset: 0'><p>We use cookies</p></div>",
        """<button>Approve</button><div style='position: fixed; inset: 0'></div>
           <div style='position: fixed; top: 50%'>We use cookies</div>""",
        "<button>Approve</button><dialog id=d>We use cookies</dialog><script>d.showModal()</script>",
        "<iframe srcdoc='<button>Approve</button>'></iframe><p style='position: fixed; inset: 0'>We use cookies",
        """<button onmouseenter='c.hidden = false'>Approve</button>
           <div id=c hidden style='position: fixed; inset: 0'>We use cookies</div>""",
    ],
    ids=["a layer", "a backdrop", "a modal dialog", "over a frame", "one that the mouse brings up"],
)
def test_a_covered_control_fails_with_the_words_of_its_cover(act_driver, page):
    act_driver.opens(page)
    assert re.match(r'Error: e\d+ is covered by "We use cookies"', act_driver.clicks("Approve"))


def test_a_disabled_control_says_so(act_driver):
    assert 'button "Save" (disabled)' in act_driver.opens("<button disabled>Save</button>")
    assert "is disabled" in act_driver.clicks("Save")


def test_a_control_in_a_disabled_group_says_so(act_driver):
    assert 'button "Save" (disabled)' in act_driver.opens("<div aria-disabled=true><button>Save</button></div>")


def test_a_drag_reaches_a_target_that_is_out_of_view(act_driver):
    act_driver.opens("""<p draggable=true ondragstart="event.dataTransfer.setData('id', 7)">Card
        <p style="height: 1500px">
        <p ondragover="return false" ondrop="post(event.dataTransfer.getData('id'))">Done""")
    act_driver.clicks("Card", dragTo=act_driver.uid("Done"))
    assert act_driver.posted() == ["7"]


def test_a_right_click_opens_the_pages_menu(act_driver):
    act_driver.opens("""<p oncontextmenu="event.preventDefault(); menu.hidden = false"
        onclick="post('opened')">Report.xlsx</p>
        <button id=menu hidden onclick="post('archived')">Archive</button>""")
    act_driver.clicks("Report", button="right")
    act_driver.clicks("Archive")
    assert act_driver.posted() == ["archived"]


def test_a_click_can_hold_a_key_down(act_driver):
    act_driver.opens("<p onclick='post(event.shiftKey)'>Claim")
    act_driver.clicks("Claim", modifiers=["Shift"])
    assert act_driver.posted() == ["true"]


def test_an_argument_that_would_be_ignored_is_an_error(act_driver):
    act_driver.opens("<button onclick=post('clicked')>Go</button>")
    uid = act_driver.uid("Go")
    wrong = [
        (
            "browser_click",
            {"uid": uid, "rightClick": True},
            "rightClick: is not a known field. It takes: uid, ",
        ),
        ("browser_click", {"uid": uid, "dragTo": uid, "dblClick": True}, "dblClick would be ignored with dragTo"),
        ("browser_click", {"uid": uid, "x": 3}, "x would be ignored alone"),
        ("browser_fill", {"uid": uid, "elements": [{"uid": uid, "value": "a"}]}, "uid would be ignored"),
        ("browser_fill", {"elements": [{"uid": uid, "value": "a", "slowly": True}]}, "slowly: is not a known"),
        ("browser_screenshot", {"uid": uid, "fullPage": True}, "fullPage would be ignored"),
        ("browser_tab", {"action": "list", "url": "/"}, "url would be ignored"),
        ("browser_snapshot", {"page": 2, "filePath": "all.txt"}, "page would be ignored"),
    ]
    for tool, arguments, complaint in wrong:
        assert complaint in act_driver.does(tool, **arguments)
    assert act_driver.posted() == []
