import pytest

from tests.support.packages import package
from tests.support.site import Reply
from tests.support.triggers import ECHOES, Trigger, subscribed
from tests.support.waiting import eventually

RSS = (
    '<?xml version="1.0" encoding="gbk"?><rss version="2.0"><channel><title>News</title>{}</channel></rss>',
    "<item><guid>{0}</guid><title>{0}</title></item>",
    "gbk",
)
ATOM = (
    '<feed xmlns="http://www.w3.org/2005/Atom"><title>News</title>{}</feed>',
    "<entry><id>urn:{0}</id><title>{0}</title></entry>",
    "utf-8",
)


def read_again(server, trigger, **after):
    server.clock.advance(**after)
    eventually(lambda: trigger.get()["checked_at"][11:16] == f"{server.clock.now():%H:%M}")


def feed(format, titles):
    whole, entry, encoding = format

    def serve(request):
        headers = {"ETag": f'"{len(titles)}"', "Content-Type": "application/xml"}
        if request.headers.get("If-None-Match") == headers["ETag"]:
            return Reply("", 304)
        return Reply(whole.format("".join(map(entry.format, reversed(titles)))).encode(encoding), headers=headers)

    return serve


@pytest.mark.parametrize(("format", "database_url"), [(RSS, "sqlite"), (ATOM, "postgresql")], indirect=["database_url"])
def test_each_new_entry_of_a_feed_runs_once(server, site, format):
    site.pages["/feed"] = feed(format, titles := ["Old"])
    subscription = subscribed("rss", url=f"{site.url}/feed")[0] | {"frequency": {"default": "1h", "min": "30m"}}
    unwanted = [{"field": "payload.title", "op": "neq", "value": "Advert"}]
    watch = Trigger(server.install(package(ECHOES, subscriptions=[subscription], filters=unwanted))).until_it_works()
    read_again(server, watch, hours=1)
    assert [request.headers.get("If-None-Match") for request in site.requests] == [None, '"1"']

    titles += ["新闻", "Advert", "Latest"]
    read_again(server, watch, hours=1)
    assert [delivery["state"] for delivery in watch.handled_deliveries(3)] == ["started", "filtered", "started"]
    assert [entry["title"] for entry in watch.payloads(2)] == ["新闻", "Latest"]
    assert server.http.patch(watch.path, json={"every": "1m"}).status_code == 422


def test_the_owner_is_told_of_a_feed_that_keeps_failing(server, site):
    watch = Trigger(server.install(), "rss", url=site.url, every="1m")
    assert eventually(lambda: watch.get()["problems"]) == ["What the address gives is not an RSS or Atom feed."]
    for status in (500, 503):
        assert server.get("/notifications")["items"] == []
        site.pages["/"] = Reply("", status)
        server.clock.advance(minutes=1)
        eventually(lambda status=status: str(status) in watch.get()["problems"][0])
    [told] = eventually(lambda: server.get("/notifications")["items"])
    assert told["title"] == "Helper has a trigger that does not work"
    assert told["text"] == "rss: The feed answered HTTP 503."


@pytest.mark.slow
def test_a_page_is_watched_signed_in_and_by_its_selector(server, site):
    shown = {"price": 10, "advert": "Socks"}
    writes = "<script>fetch('/seen', {method: 'POST'})</script>"
    site.pages["/"] = lambda request: (
        f"<p id=price>{shown['price']}</p>{shown['advert']}{writes}" if request.cookies else Reply("Sign in", 401)
    )
    it = server.install(package(ECHOES, subscriptions=subscribed("webpage", url=site.url, selector="#price")))
    assert eventually(lambda: Trigger(it).get()["problems"]) == ["The page answered HTTP 401."]
    it.sign_in({"cookies": [{"name": "session", "value": "s", "domain": "127.0.0.1", "path": "/"}], "origins": []})
    server.clock.advance(minutes=15)
    watch = Trigger(it).until_it_works()
    for change in ({"advert": "Hats"}, {"price": 8}):
        shown |= change
        read_again(server, watch, minutes=15)
    assert len(watch.deliveries()) == 1
    assert [(payload["previous"], payload["text"]) for payload in watch.payloads(1)] == [("10", "8")]
    assert site.writes == []
