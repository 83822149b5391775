"""Filling fires what typing fires, and fails unless the field then holds the text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deskhand_browser.commands.field_value import holds
from tests.support.packages import package

pytestmark = [pytest.mark.reuses_server, pytest.mark.slow]

COPY = "<button onclick=post(window.copy)>Send</button>"
# Each keeps, as a key comes up, a copy of its text for the button to send.
EDITORS = {
    "a textarea": "<textarea aria-label=Reply onkeyup='copy = this.value'>Old</textarea>",
    "an editable box": "<div contenteditable title=Reply onkeyup='copy = this.innerText'><p>Old</p></div>",
    "an editable frame": """<iframe title=Reply
        srcdoc="<body contenteditable onkeyup='top.copy = this.innerText'><p><br>"></iframe>""",
    "a frame in design mode": """<iframe title=Reply srcdoc="<p>Old</p><script>document.designMode = 'on'
        onkeyup = () => top.copy = document.body.innerText</script>"></iframe>""",
    "a closed shadow tree": """<p id=host></p><script>host.attachShadow({mode: "closed"}).innerHTML =
        "<textarea title=Reply onkeyup='copy = this.value'></textarea>"</script>""",
}


@pytest.mark.parametrize("kind", EDITORS)
def test_an_editor_has_the_text_by_its_last_key(act_driver, kind):
    act_driver.opens(EDITORS[kind] + COPY)
    act_driver.fills("Reply", "Dear customer,\nit is mended. 谢谢")
    act_driver.clicks("Send")
    assert [text.split() for text in act_driver.posted()] == [["Dear", "customer,", "it", "is", "mended.", "谢谢"]]


@pytest.mark.parametrize("text", ["Fin", "财务"])
def test_suggestions_come_with_the_result_of_typing(act_driver, site, text):
    site.pages["/teams"] = "Finance team"
    act_driver.opens("""<label>Assignee <input id=who></label><ul id=found></ul><script>let timer
        const suggest = async () => found.innerHTML = `<li onclick="post(42)">${await (await fetch("/teams")).text()}`
        who.onkeyup = () => { clearTimeout(timer); timer = setTimeout(suggest, 300) }</script>""")
    assert "Finance team" in act_driver.fills("Assignee", text)
    act_driver.clicks("Finance team")
    assert act_driver.posted() == ["42"]


def test_each_key_of_a_short_text_is_pressed(act_driver):
    act_driver.opens("<input title=Code onkeypress='copy = (window.copy ?? ``) + event.key'>" + COPY)
    act_driver.fills("Code", "Aé 7+审")
    act_driver.clicks("Send")
    assert act_driver.posted() == ["Aé 7+审"]


def test_a_long_text_takes_few_keys_and_never_enter(act_driver):
    act_driver.opens("""<textarea id=t title=Note onkeydown="keys.push(event.key)"></textarea><script>keys = []</script>
        <button onclick="post([t.value.length, keys])">Send</button>""")
    act_driver.fills("Note", "A line.\n" * 2_500)
    act_driver.clicks("Send")
    assert act_driver.posted() == ["20000,End"]


def test_an_editor_takes_many_paragraphs_in_their_order(act_driver):
    act_driver.opens("<div contenteditable title=Reply onkeyup='copy = this.innerText'><p>Old</p></div>" + COPY)
    act_driver.fills("Reply", "One\nTwo\nThree.")
    act_driver.clicks("Send")
    assert act_driver.posted()[0].split() == ["One", "Two", "Three."]


def test_a_code_editor_is_filled_through_its_hidden_field(act_driver):
    act_driver.opens("""<div style="min-height: 40px"><div style="width: 3px; height: 0; overflow: hidden">
        <textarea title=Query oninput="shown.innerText = this.value"></textarea></div><pre id=shown></pre></div>""")
    assert "select 1" in act_driver.fills("Query", "select 1").partition("Filled")[2]


def test_a_field_that_unlocks_as_it_gets_the_keyboard_is_filled(act_driver):
    act_driver.opens("<input title=User readonly onfocus='this.readOnly = false'>")
    assert act_driver.fills("User", "ann").startswith("Filled")


def test_a_field_behind_a_dialog_is_not_filled(act_driver):
    act_driver.opens("<input title=Name><div style='position: fixed; inset: 0'>Sign in again</div>")
    assert 'is covered by "Sign in again"' in act_driver.fills("Name", "Ann")


def test_a_date_field_tells_its_format(act_driver):
    assert '"Due" (hint: YYYY-MM-DD)' in act_driver.opens("<input title=Due type=date>")


def test_an_empty_text_clears_the_field(act_driver):
    act_driver.opens("<input title=Name value=Old oninput='post(`[${this.value}]`)'>")
    act_driver.fills("Name", "")
    assert act_driver.posted() == ["[]"]


@pytest.mark.parametrize(
    ("field", "complaint"),
    [
        ("<input title=Amount maxlength=3>", 'it holds "12." (3 of 5 characters)'),
        ("<input title=Amount oninput='this.value = this.value.replace(`.`, ``)'>", 'it holds "1250"'),
        ("<input title=Amount onkeydown='return false'>", "it holds nothing"),
        ("<input title=Amount oninput='setTimeout(() => this.value = ``, 400)'>", "it holds nothing"),
        ("<input title=Amount name=a oninput='this.outerHTML = `<input name=a>`'>", "it holds"),
        ("<input title=Amount readonly>", "is disabled or read-only"),
        ("<input title=Amount onfocus='this.blur()'>", "does not take the keyboard"),
        ("<p title=Amount role=combobox>Choose", "takes no text"),
    ],
    ids=["too long", "changed", "refused", "taken back", "redrawn", "read-only", "no focus", "no field"],
)
def test_a_field_that_does_not_hold_the_text_is_an_error(act_driver, field, complaint):
    act_driver.opens(field)
    result = act_driver.fills("(?:Amount|Choose)", "12.50")
    assert result.startswith("Error")
    assert complaint in result


def test_a_secret_that_a_field_cuts_short_is_not_shown(server, drive, site, model):
    setting = {"key": "pin", "label": "PIN", "type": "secret"}
    helper = server.install(package(browser_login=[{"url": site.url, "label": "Site"}], config_schema=[setting]))
    driver = drive(helper, config={"pin": "correct-horse-battery"})
    driver.opens("<input title=PIN maxlength=13>")
    assert "did not take the text" in driver.fills("PIN", "{{secret.pin}}")
    driver.does("browser_snapshot")
    assert b"horse" not in model.requests[-1].body


def test_dates_and_styled_checkboxes_are_set(act_driver):
    act_driver.opens("""<input title=Due type=date onchange=post(this.value)>
        <input id=c type=checkbox hidden onchange=post(this.checked)><label for=c>Urgent</label>""")
    act_driver.fills("Due", "2027-01-31")
    act_driver.fills("Urgent", True)
    act_driver.fills("Urgent", True)
    assert act_driver.posted() == ["2027-01-31", "true"]


@pytest.mark.parametrize("given", [{"values": ["bug", "spam"]}, {"value": ["bug", "spam"]}, {"value": "bug, spam"}])
def test_several_options_are_chosen_at_once(act_driver, given):
    outline = act_driver.opens("""<label>Labels <select multiple
        onchange="post([...this.selectedOptions].map((it) => it.text))">
        <option>bug<option selected>urgent<option>spam</select></label>""")
    act_driver.does("browser_fill", uid=act_driver.uid("Labels"), **given)
    assert "several can be chosen" in outline
    assert act_driver.posted() == ["bug,spam"]


def test_several_options_are_refused_where_one_is_taken(act_driver):
    act_driver.opens("<select title=Kind><option>bug<option>spam</select>")
    assert "takes exactly one option" in act_driver.fills("Kind", ["bug", "spam"])


@pytest.mark.parametrize(
    ("typed", "held", "is_held"),
    [
        ("13800138000", "138 0013 8000", True),
        ("5551234567", "(555) 123-4567", True),
        ("ab12", "AB12", True),
        ("1250.5", "$1,250.50", True),
        ("1250", "12.50", False),
        ("1250", "12,50", False),
        ("-5", "5", False),
        ("5", "-5", False),
        ("007", "7", False),
        ("1-2", "12", False),
    ],
)
def test_a_field_may_lay_a_text_out_but_not_change_it(typed, held, is_held):
    assert holds(held, typed, "line") == is_held


@given(st.text(), st.sampled_from("1aZ审"), st.sampled_from(["line", "text", "code"]))
def test_a_field_that_lost_the_last_character_never_holds_the_text(start, last, kind):
    assert holds(start + last, start + last, kind)
    assert kind == "code" or not holds(start, start + last, kind)
