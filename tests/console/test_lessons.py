"""A lesson in the console: offered after a run, confirmed with its rule, and shown when it breaks."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.console import PHONE, Session, press, save, words_in
from tests.support.model import report
from tests.support.packages import REPORTS, package
from tests.support.server import TOKEN


@pytest.mark.slow
def test_a_run_is_offered_as_a_lesson_and_the_owner_chooses_its_rule(page, work, rehearse):
    work.approve = "Approve &lt;b>now&lt;/b>"
    it, _ = rehearse(buttons=("Approve", "Reject"))
    page.goto(it.path)
    expect(page.locator("#lesson-offer")).to_contain_text("That run took 4 model requests and 440 tokens for 2 items.")
    press(page, "Show me the lesson")

    lesson = page.locator(".question")
    expect(lesson.locator("ol").last).to_contain_text("In the item's row: Click “Reject”.")
    expect(lesson).to_contain_text("Click “Approve <b>now</b>”")
    lesson.get_by_label("By words").check()
    press(lesson, "Use this lesson")
    expect(lesson).to_contain_text("Give at least one word")
    assert Axe().run(page).response["violations"] == []
    lesson.get_by_label("“Reject” if the item says").fill("hotel, lunch")
    lesson.get_by_label("Times a run").last.fill("1")
    press(lesson, "Use this lesson")
    expect(lesson).to_have_count(0)
    expect(page.locator("#draft")).to_have_count(0)

    it.change(mode="act")
    it.run()
    assert work.decisions == [(103, "reject")]
    page.goto(f"{it.path}/settings")
    page.get_by_label("The model decides").check()
    save(page, "#lesson")
    assert it.get()["effective_policy"]["item_rule"]["by"] == "model"


@pytest.mark.slow
def test_a_broken_step_is_shown_with_its_picture_in_chinese_on_a_phone(visit, model, work, taught):
    work.titles = {101: "Paper", 102: "Ink"}
    it = taught(rule={"by": "all"})
    work.approve = "Accept"
    model.will(report("No such button.", "run_failed"))
    it.run()
    page = visit(locale="zh-CN", **PHONE)
    page.goto(it.path)
    run = page.locator(".run").first
    expect(run).to_contain_text("课程中有一步已不适用：在该事项所在的行：点击“Approve”。页面的相应位置没有“Approve”。")
    expect(run.locator("img.screenshot")).to_be_visible()


@pytest.mark.reuses_server
@pytest.mark.parametrize(
    ("routine", "said"),
    [
        (REPORTS, "never reads the instructions"),
        ("async (run) => run.handOver('Go on.')", "only after it hands over"),
        ("async (run) => run.decide({ item: 'x', choices: ['a'] })", None),
        (None, None),
    ],
)
def test_the_editor_says_when_the_instructions_are_not_read(server, routine, said):
    it = server.install(files := package(routine))
    with Session(server, TOKEN) as session:
        editor = session.get(f"{it.path}/editor")
        seen = editor.text.partition('name="seen" value="')[2].partition('"')[0]
        source = files["spec.yaml"].decode().replace("Help.", "Never approve leave requests.")
        saved = session.submit(f"{it.path}/editor/save", file="spec.yaml", seen=seen, source=source)
    assert said in words_in(editor) if said else "(system_prompt)" not in words_in(editor)
    assert ("do not change what its routine does" in saved.headers["HX-Trigger"]) == bool(said)


@pytest.mark.reuses_server
def test_skipping_an_idle_run_is_chosen_in_the_settings(server):
    it = server.install()
    with Session(server, TOKEN) as session:
        assert "Only when something has changed" in words_in(session.get(f"{it.path}/settings/schedule"))
        session.submit(f"{it.path}/settings/schedule", only_when_changed="true")
    assert it.get()["only_when_changed"]
