from contextlib import closing

import pytest

from deskhand_dhp.findings import PackageError
from deskhand_dhp.package import read_package
from tests.support.packages import package
from tests.support.site import Reply
from tests.support.store import Publisher, StandaloneStore, StaticStore, skill, store_package


@pytest.mark.limit("patterns.MAX_PATTERN_CHARACTERS")
def test_a_pattern():
    with pytest.raises(PackageError, match="longer than 2,000"):
        read_package(package(filters=[{"field": "a", "op": "matches", "value": "a" * 2_001}]))


def test_a_spec_s_values_and_characters(lower_limit):
    lower_limit("yaml12.MAX_VALUES", 50)
    lower_limit("yaml12.MAX_EXPANDED_CHARACTERS", 500)
    for large in ([1] * 50, "a" * 500):
        with pytest.raises(PackageError, match="50 values or 500 characters"):
            read_package(package(store={"meta": {"large": large}}))


@pytest.mark.limit("metadata.MAX_SLUG_CHARACTERS", "metadata.MAX_LISTED_CHARACTERS")
def test_a_submission_and_a_static_copy(tmp_path, lower_limit):
    lower_limit("javascript.MAX_SCRIPT_BYTES", 100)
    lower_limit("javascript.MAX_OPERATIONS", 1)
    lower_limit("static_copy.MAX_COPY_BYTES", 10)
    with closing(StandaloneStore(tmp_path / "store")) as store:
        publisher = Publisher(store)
        for files, words in [
            (store_package("a" * 101), "longer than 100"),
            (store_package(description="Helps. " * 800), "exceed 5,000"),
            (store_package("large", files={"a.js": "1;" * 51}), "it is larger than"),
            (store_package("busy", files={"a.js": "fetch(a); fetch(b)"}), "more than 1 things"),
        ]:
            assert words in publisher.submit(files).text
        publisher.publish(store_package("small"))
        assert "would be larger" in store.http.get("/static-store").text


def test_what_is_read_from_stores(server, site, tmp_path, lower_limit):
    lower_limit("index_cache.MAX_ENTRIES", 3)
    lower_limit("fetching.MAX_SKILLS", 1)
    lower_limit("connection.MAX_REDIRECTS", 2)
    site.pages["/index.json"] = Reply(status=302, headers={"Location": "/index.json"})
    assert server.http.post("/stores", json={"url": site.url}).is_error
    assert len(site.seen("/index.json")) == 2
    with closing(StaticStore(tmp_path / "one")) as one, closing(StaticStore(tmp_path / "large")) as large:
        for files in (skill("a"), skill("b"), store_package(requires={"skills": ["a", "b"]})):
            one.put(files)
        for number in range(4):
            large.put(store_package(f"helper-{number}"))
        assert "more than 3 packages" in server.http.post("/stores", json={"url": large.url}).text
        store = server.send("POST", "/stores", {"url": one.url})
        assert "more than 1 skills" in server.http.post(f"/stores/{store['id']}/installs", json={"slug": "helper"}).text
        lower_limit("stores.MAX_STORES", 1)
        lower_limit("index_cache.MAX_ENTRIES", 4)
        assert "at most 1 stores" in server.http.post("/stores", json={"url": large.url}).text
