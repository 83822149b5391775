"""What becomes of a stored key when the model is changed. The truth is what the model's server is sent."""

from contextlib import closing

import pytest

from tests.support.model import ScriptedModel, report


@pytest.fixture
def other():
    with closing(ScriptedModel()) as other:
        other.rule = lambda _: report()
        yield other


@pytest.fixture(params=["default", "own"])
def change(request, server, model):
    """Runs `deskhand model` on a model that has a key, and returns its outcome."""
    server.install()
    model.rule = lambda _: report()
    whose = ["--for", "Helper"] if request.param == "own" else []
    server.cli("model", "openai:first", "--base-url", f"{model.url}/v1", "--ask-key", *whose, input="stored-key\n")
    return lambda url, *options: server.cli("model", "openai:second", "--base-url", url, *options, *whose)


def key_sent_to(model, server):
    assert server.cli("run", "Helper").returncode == 0
    return model.requests[-1].headers.get("Authorization")


@pytest.mark.parametrize("path", ["/v1", "/gateway/v1"])
def test_it_stays_for_the_same_server(server, model, change, path):
    assert change(model.url + path).returncode == 0
    assert change(f"{model.url}/v1").returncode == 0
    assert key_sent_to(model, server) == "Bearer stored-key"


def test_another_server_changes_nothing_until_the_owner_says_what_becomes_of_it(server, model, other, change):
    assert "--keep-key" in change(f"{other.url}/v1").stderr
    assert key_sent_to(model, server) == "Bearer stored-key"


def test_it_goes_to_another_server_if_the_owner_says_so(server, other, change):
    change(f"{other.url}/v1", "--keep-key")
    assert key_sent_to(other, server) == "Bearer stored-key"


def test_it_is_forgotten_if_the_owner_says_so(server, other, change):
    change(f"{other.url}/v1", "--no-key")
    assert key_sent_to(other, server) != "Bearer stored-key"
