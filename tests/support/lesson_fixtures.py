"""Fixtures for lessons on the list of requests."""

import pytest

from deskhand_browser.commands import list_pages, targets
from deskhand_runner.agent.guards.browser import verifier
from tests.support.lessons import judge_by, learn, let_it_act
from tests.support.work_list import WorkList


@pytest.fixture
def work(site, monkeypatch):
    monkeypatch.setattr(verifier, "READ_BACK_PAUSES", ())  # The clock stands still.
    monkeypatch.setattr(targets, "APPEAR_SECONDS", 0)
    monkeypatch.setattr(list_pages, "DRAW_SECONDS", 0)
    return WorkList(site)


@pytest.fixture
def rehearse(drive, work):
    """A model's rehearsal of the first two items, in their rows or on their pages. It returns who ran, and the run."""

    def rehearse(*, on_pages=False, buttons=("Approve", "Approve"), notes=(), it=None):
        (driver := drive(it)).does("browser_navigate", url=work.url)
        for place, (id, button) in enumerate(zip(work.titles, buttons, strict=False)):
            if on_pages:
                driver.does("browser_navigate", url=f"{work.site.url}/item?id={id}")
            if notes:
                driver.fills("Note", notes[place])
            driver.clicks(button, after=work.titles[id])
        return driver.digital_human, driver.ends()

    return rehearse


@pytest.fixture
def taught(server, rehearse):
    """A Digital Human that acts by a lesson."""

    def taught(*, rule=None, cap=100, mode="act", **how):
        it, run = rehearse(**how)
        learn(server, it, run, item_rule=rule)
        let_it_act(it, cap, mode)
        return it

    return taught


@pytest.fixture
def judged(model):
    """The texts of the items that the model is asked about. It approves all but lunches."""
    return judge_by(model, lambda text: "leave" if "lunch" in text else "Approve")
