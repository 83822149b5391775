import pytest

from deskhand_contracts.models import ModelChoice
from deskhand_contracts.runs import Usage
from deskhand_runner.platform.spending.prices import price_of

USAGE = Usage(input_tokens=1_000_000, cached_tokens=800_000, output_tokens=100_000)


def price(name, base_url=None, **more):
    return price_of(ModelChoice(name=name, base_url=base_url, **more), USAGE)


@pytest.mark.parametrize("name", ["ollama:deepseek-r1:8b", "openai:deepseek-r1:8b"])
def test_a_model_on_ones_own_ollama_is_free(name):
    assert price(name, "http://127.0.0.1:11434/v1") == 0


@pytest.mark.parametrize("host", ["127.0.0.1", "192.168.1.9", "gpu-box", "host.docker.internal"])
def test_an_open_model_on_a_local_server_has_no_list_price(host):
    assert price("openai:deepseek-r1", f"http://{host}:8000/v1") is None


@pytest.mark.parametrize("name", ["openai:gpt-4o", "kimi:kimi-k2.6", "glm:glm-4.6", "gemini:gemini-2.5-pro"])
def test_a_vendors_model_behind_a_local_gateway_has_the_vendors_price(name):
    assert price(name, "http://127.0.0.1:4000/v1") == price(name) > 0


def test_the_owners_price_for_cached_tokens_is_used():
    assert price("openai:m", price={"input": 1, "output": 10, "cached": 0.1}) == pytest.approx(0.2 + 0.08 + 1)


def test_with_no_price_of_their_own_cached_tokens_cost_as_input():
    assert price("openai:m", price={"input": 1, "output": 10}) == pytest.approx(2)


@pytest.mark.reuses_server
def test_the_command_sets_a_vendor_with_its_prices(server):
    done = server.cli("model", "qwen:qwen-plus", "--price", "0.4", "1.2", "--cached-price", "0.08", "--no-key")
    assert done.returncode == 0, done.stderr
    assert server.get("/model")["price"] == {"input": 0.4, "output": 1.2, "cached": 0.08}
