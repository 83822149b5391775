"""Each real system's login is expired before a run and in the middle of one. Its own data is the truth."""

import pytest

from deskhand_browser.signing_in.attempt import Attempt
from tests.support import systems
from tests.support.driver import Driver
from tests.support.lessons import in_the_live_view
from tests.support.packages import package
from tests.support.sign_in_site import SEED
from tests.support.systems.running import query
from tests.support.systems.tasks import Django, Gitea, Trac, WordPress, titles

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]


@pytest.fixture(
    params=[Gitea, *(pytest.param(it, marks=pytest.mark.thorough) for it in (Trac, WordPress)), Django],
    ids=lambda it: it.system,
)
def task(request):
    if request.param is Django:
        with systems.django_admin(SEED) as admin:
            yield Django(admin), admin, {"totp": SEED}
        return
    system = request.getfixturevalue(request.param.system)
    yield request.param(system), system, {}
    system.login = system.sign_in()


def clerk_at(server, url, routine=None):
    return server.install(package(routine, browser_login=[{"url": url, "label": "System"}]))


class Expiring(Driver):
    """The login ends just before the click that writes."""

    def clicks(self, name, after="", **more):
        if name in ("Close Issue", "Submit changes", "Mark this comment as spam", 'Save"'):
            self.system.expire_logins()
        return super().clicks(name, after, **more)


def test_the_run_finishes_unasked(server, model, begin, task):
    work, system, more = task
    [item] = work.add([title := titles(1)[0]])
    clerk = clerk_at(server, work.start)
    credentials = {"url": work.start, "username": system.user, "password": system.password} | more
    server.send("PUT", f"{clerk.path}/credentials", credentials)
    driver = Expiring(server, model, None, begin, clerk, mode="act")
    driver.system = system

    driver.does("browser_navigate", url=work.start)
    work.by_model(driver, item, title)

    run = driver.ends()
    assert (run["status"], work.times_done(item)) == ("succeeded", 1), run["report"]
    assert len(server.events(run, "signed_in")) == 2

    system.expire_logins()
    if not more:  # Each code is good once, so another sign-in would wait half a minute.
        driver = Driver(server, model, None, begin, clerk)
        driver.does("browser_navigate", url=work.start)
        assert len(server.events(driver.ends(), "signed_in")) == 1


def test_a_wrong_password_is_tried_at_most_twice_in_ten_runs(server, task, monkeypatch):
    work, system, more = task
    clerk = clerk_at(server, work.start, f"async (run) => run.call('browser_navigate', {{ url: '{work.start}' }})")
    stale = {"url": work.start, "username": system.user, "password": "stale"}
    server.send("PUT", f"{clerk.path}/credentials", stale | more)
    sent, begin = [], Attempt._began
    monkeypatch.setattr(Attempt, "_began", lambda self, it: (sent.append(it), begin(self, it)))

    for _ in range(10):
        run = clerk.run()
        assert "not tried again" in server.questions()[0]["why"]
        server.send("POST", f"/runs/{run['id']}/stop")

    is_basic = isinstance(work, Trac)
    tries = [it for it in sent if (it.url.endswith("/login") if is_basic else "stale" in (it.post_data or ""))]
    assert 1 <= len(tries) - is_basic <= 2  # The first request only brings the challenge.


def test_it_signs_in_through_a_real_single_sign_on_server(server, gitea):
    with systems.gitea(issues=1) as desk:
        desk.sign_in_through(gitea)
        query(desk.database, "UPDATE user SET passwd = ''")  # Its own form is no way in.
        opens = f"await run.call('browser_navigate', {{ url: '{desk.issues_url}' }})"
        clerk = clerk_at(server, desk.issues_url, f"async (run) => {{ {opens}; return run.call('browser_snapshot') }}")
        with in_the_live_view(server, clerk, f"{desk.url}/user/login", remember=True) as person:
            person.allows(gitea.url)
            person.clicks("a:has-text('Sign in with company')")
            for field, text in (("#user_name", gitea.user), ("#password", gitea.password)):
                person.sees("form[action$='/user/login']:not(:has(~ * a:has-text('company')))")
                person.clicks(field)
                person.types(text)
            person.presses("Enter")
            person.sees("a:has-text('shop')")
        for system in (desk, gitea):
            system.expire_logins()
        gitea.login = gitea.sign_in()

        run = clerk.run()

        assert (run["status"], len(server.events(run, "signed_in"))) == ("succeeded", 1), server.questions()
        assert "The CSV export" in run["words"]
