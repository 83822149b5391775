"""Putting a package that may do more over an installed one."""

import pytest

from deskhand_dhp.package import read_package
from tests.support.packages import package, unpack

pytestmark = pytest.mark.reuses_server

NARROW = package(deskhand={"origins": ["https://oa.example.com"]})
WIDE = package(version="2.0", deskhand={"origins": ["https://oa.example.com", "https://other.example.com"]})


@pytest.fixture
def it(server):
    return server.install(NARROW)


def version_of(it):
    return it.get()["package"]["version"]


@pytest.mark.parametrize("query", [{}, {"consent": read_package(NARROW).digest}], ids=["none", "for other files"])
def test_it_is_refused_without_consent(server, it, query):
    refused = server.upload("PUT", f"{it.path}/package", WIDE, **query)
    assert refused.status_code == 409
    assert [error["message"] for error in refused.json()["errors"]] == ["Open https://other.example.com"]
    assert version_of(it) == "1.0"


def test_the_digest_of_its_preview_is_the_consent(server, it):
    preview = server.upload("POST", f"{it.path}/package/preview", WIDE).json()
    assert [power["subject"] for power in preview["widenings"]] == ["https://other.example.com"]
    server.upload("PUT", f"{it.path}/package", WIDE, consent=preview["digest"])
    assert version_of(it) == "2.0"


def test_one_that_may_do_less_needs_no_consent(server):
    assert server.upload("PUT", f"{server.install(WIDE).path}/package", NARROW).status_code == 200


@pytest.mark.parametrize(("options", "typed", "version"), [([], "n", "1.0"), ([], "y", "2.0"), (["--yes"], "", "2.0")])
def test_the_command_shows_what_more_it_may_do_and_asks(server, it, tmp_path, options, typed, version):
    done = server.cli("import", unpack(WIDE, tmp_path / "wide"), *options, input=typed)
    assert "Open https://other.example.com" in done.stderr
    assert version_of(it) == version
