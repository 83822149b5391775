"""A confirm or a prompt is the model's to answer, unless a package's script brought it up."""

import pytest

from tests.support.packages import package

pytestmark = pytest.mark.reuses_server

REMOVE = """<button id=remove onclick="post(confirm('This also deletes 240 linked records.'))">Remove</button>"""


@pytest.mark.parametrize(("accept", "posted"), [(True, "true"), (False, "false")])
def test_a_confirm_waits_for_its_answer(act_driver, accept, posted):
    act_driver.opens(REMOVE)
    assert 'confirm dialog: "This also deletes 240 linked records."' in act_driver.clicks("Remove")
    assert act_driver.posted() == []
    act_driver.does("browser_handle_dialog", accept=accept)
    assert act_driver.posted() == [posted]


def test_a_prompt_takes_the_models_text(act_driver):
    act_driver.opens("""<input title=Reject onkeydown="event.key == 'Enter' && post(prompt('Why?', 'No reason'))">""")
    act_driver.clicks("Reject")
    assert 'It offers "No reason"' in act_driver.does("browser_press_key", key="Enter")
    act_driver.does("browser_handle_dialog", accept=True, promptText="No receipt")
    assert act_driver.posted() == ["No receipt"]


def test_each_of_two_questions_is_asked(act_driver):
    act_driver.opens("""<button onclick="confirm('Sure?') && post(confirm('Really?'))">Remove</button>""")
    act_driver.clicks("Remove")
    assert "Really?" in act_driver.does("browser_handle_dialog", accept=True)
    act_driver.does("browser_handle_dialog", accept=False)
    assert act_driver.posted() == ["false"]


def test_a_question_that_comes_after_the_step_has_ended_is_not_accepted(act_driver):
    act_driver.opens("""<button onclick="setTimeout(() => post(confirm('Sure?')), 1100)">Remove</button>""")
    act_driver.clicks("Remove")
    assert "Sure?" in act_driver.does("browser_wait_for", text="Removed")
    assert act_driver.posted() == []


def test_the_models_own_code_does_not_get_a_question_accepted(act_driver):
    act_driver.opens(REMOVE)
    assert "240 linked records" in act_driver.evaluates("() => document.querySelector('button').click()")
    assert act_driver.posted() == []


def test_nothing_else_is_done_in_a_page_that_waits(act_driver):
    act_driver.opens(REMOVE)
    act_driver.clicks("Remove")
    assert act_driver.runs("async () => 1").startswith("Error: The page asks")
    assert "would be ignored" in act_driver.does("browser_handle_dialog", accept=True, promptText="Yes")
    assert act_driver.posted() == []


def test_leaving_the_page_says_no(act_driver, site):
    act_driver.opens(
        """<button onclick="confirm('Sure?') || confirm('Archive it?') ? post('yes') : 0">Remove</button>"""
    )
    act_driver.clicks("Remove")
    assert "was dismissed: Sure?" in act_driver.does("browser_navigate", url=site.url)
    assert "No dialog is open" in act_driver.does("browser_handle_dialog", accept=True)
    assert act_driver.posted() == []


def test_a_run_ends_with_a_question_open(act_driver):
    act_driver.opens("""<button onclick="confirm('Sure?') && post('yes')">Remove</button>""")
    act_driver.clicks("Remove")
    assert act_driver.ends()["status"] == "succeeded"
    assert act_driver.posted() == []


def test_a_scripts_own_question_is_accepted(act_driver):
    act_driver.opens(REMOVE + "<button>Other</button>")
    act_driver.clicks("Other")
    assert "(confirm) was accepted" in act_driver.runs("async () => document.querySelector('button').click()")
    assert act_driver.posted() == ["true"]


def test_a_routine_answers_the_question_of_its_click(server, site):
    site.pages |= {"/": """<button onclick="confirm('Sure?') && fetch('/done', {method: 'POST'})">Go</button>"""}
    routine = f"""async (run) => {{
      await run.call('browser_navigate', {{ url: '{site.url}' }})
      const asked = await run.call('browser_click', {{ uid: (await run.call('browser_snapshot')).match(/e\\d+/)[0] }})
      await run.call('browser_handle_dialog', {{ accept: true }})
      return asked
    }}"""
    files = package(browser_login=[{"url": site.url, "label": "Site"}], deskhand={"routine": "routine.js"})
    helper = server.install(files | {"routine.js": routine})
    helper.change(mode="act")
    assert "Sure?" in helper.run()["report"]
    assert len(site.seen("/done")) == 1
