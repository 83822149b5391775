import gzip
import json

import pytest

from tests.support.site import Reply, Site

ARTICLE = """<meta charset=gbk><nav>Menu</nav><h1>今日新闻</h1><script>track()</script>
<p>Read <a href="more">more</a>."""


@pytest.mark.reuses_server
@pytest.mark.limit("web.MAX_FETCHED_BYTES")
def test_a_page_comes_as_text_in_parts_and_without_the_login(site, driver):
    site.pages |= {
        "/short": Reply("", 302, {"Location": "/news/today", "Set-Cookie": "a=b"}),
        "/news/today": Reply(ARTICLE.encode("gbk"), headers={"Content-Type": "text/html"}),
        "/long": "word " * 6000 + "END",
        "/logo": Reply(b"PNG", headers={"Content-Type": "image/png"}),
        "/huge": "x" * 6_000_000,
        "/bomb": Reply(gzip.compress(gzip.compress(b"x")), headers={"Content-Encoding": "gzip, gzip"}),
    }
    text = driver.does("WebFetch", url=f"{site.url}/short", prompt="The news")
    assert text == f"{site.url}/news/today\n\n# 今日新闻\n\nRead [more]({site.url}/news/more)."
    assert not any(request.cookies for request in site.requests)
    assert "offset=25000" in driver.does("WebFetch", url=f"{site.url}/long")
    assert driver.does("WebFetch", url=f"{site.url}/long", offset=25000).endswith("END")
    for path, cause in {
        "/logo": "image/png",
        "/huge": "larger than 5 MB",
        "/bomb": "larger",
        "/gone": "HTTP 404",
    }.items():
        assert cause in driver.does("WebFetch", url=site.url + path)


@pytest.mark.reuses_server
def test_the_destination_rules_hold_for_each_redirect(server, site, driver, request):
    request.addfinalizer((unnamed := Site()).close)
    site.pages["/away"] = Reply("", 302, {"Location": unnamed.url})
    for url in (unnamed.url, f"{site.url}/away", f"{server.url}/healthz"):
        assert "is blocked" in driver.does("WebFetch", url=url)
    assert "starts with http" in driver.does("WebFetch", url=f"file://{server.data}")
    assert unnamed.requests == []
    driver.digital_human.change(policy={"origins": [unnamed.url]})
    assert "is blocked" in driver.does("WebFetch", url=site.url)
    assert "# Home" in driver.does("WebFetch", url=unnamed.url)


def test_a_search_goes_to_the_provider_that_the_owner_set(server, site, drive):
    driver = drive(server.install())
    found = {"title": "Tea", "url": "https://example.com/tea"}
    site.pages["/search"] = {"results": [found | {"content": "Green & black"}] * 3}
    site.pages["/res/v1/web/search"] = {
        "web": {"results": [found | {"description": "<strong>Green</strong> &amp; black"}]}
    }
    assert "No search provider is set" in driver.does("web_search", query="tea")

    for choice in ({"provider": "searxng"}, {"provider": "brave", "api_key": "the-search-key"}):
        assert server.send("PUT", "/search-provider", choice | {"url": site.url})["provider"] == choice["provider"]
        results = json.loads(driver.does("mcp__web-search__web_search", query="tea & 茶", max_results=1))
        assert results == [found | {"snippet": "Green & black"}]
    searxng, brave = site.requests
    assert searxng.target == "/search?q=tea+%26+%E8%8C%B6&format=json"
    assert brave.target[-8:] == "&count=1"
    assert brave.headers["X-Subscription-Token"] == "the-search-key"
    assert b"the-search-key" not in server.stored_bytes()

    site.pages["/search"] = Reply("Forbidden", 403)
    server.send("PUT", "/search-provider", {"provider": "searxng", "url": site.url})
    assert "search.formats" in server.send("POST", "/search-provider/test")["detail"]
