import copy
import re

import pytest

from deskhand_console.language import current_language
from deskhand_console.wording import translated
from deskhand_contracts.common import Problem
from deskhand_contracts.scheduler import DueTimes
from deskhand_sentences.catalogue import Say
from deskhand_sentences.coded import Code, code_of, coded, joined
from deskhand_service.errors import Conflict
from tests.support.console import Session
from tests.support.packages import SOURCE_FOLDERS, package

PAUSED = Say.CANNOT_START(name="{why}", why=Say.IS_PAUSED())


@pytest.fixture
def chinese():
    before = current_language.set("zh-CN")
    yield
    current_language.reset(before)


def through_json(model):
    return type(model).model_validate_json(model.model_dump_json())


def test_a_sentence_is_plain_english():
    assert PAUSED == "'{why}' cannot start: it is paused."


@pytest.mark.parametrize(
    "carry",
    [
        lambda text: str(Conflict(text)),
        copy.deepcopy,
        lambda text: through_json(Problem(title="", status=409, detail=text)).detail,
        lambda text: through_json(DueTimes(next=[], timezone="UTC", warnings=["plain", text])).warnings[1],
    ],
)
def test_a_sentence_keeps_its_code(carry):
    assert code_of(carry(PAUSED)) == code_of(PAUSED)


def test_a_sentence_that_is_changed_loses_its_code():
    assert code_of(PAUSED.replace("paused", "hidden")) is None


def test_sentences_are_translated_inside_one_another(chinese):
    assert translated(joined(PAUSED, "it is paused.")) == "“{why}”无法启动：它已暂停。 it is paused."


@pytest.mark.parametrize("code", [Code(code="from_a_later_release"), Code(code="cannot_start"), Code(code="joined")])
def test_a_code_that_cannot_be_translated_leaves_the_english(chinese, code):
    assert translated(coded("English.", code)) == "English."


def test_every_sentence_is_said_somewhere():
    source = "".join(path.read_text() for folder in SOURCE_FOLDERS for path in folder.rglob("*.py"))
    assert {it.name for it in Say} == set(re.findall(r"Say\.([A-Z_]+)", source))


@pytest.mark.both_databases
def test_the_api_gives_a_stored_sentence_with_its_code(server):
    failed = server.install(package("async () => { throw new Error('No luck') }")).run()
    server.restart()
    run = server.get(f"/runs/{failed['id']}")
    assert run["codes"]["reason"] == {"code": "routine_failed", "params": {"why": run["reason"].partition(": ")[2]}}


def test_the_console_translates_the_runtime_and_not_a_package_that_says_the_same(server):
    failed = server.install(package("async () => { throw new Error('Stopped by the owner.') }")).run()
    with Session(server, "owner-token") as session:
        page = session.get(f"/runs/{failed['id']}", headers={"Accept-Language": "zh-CN"}).text
    assert re.search("例程出错：[^<]*Stopped by the owner", page)
