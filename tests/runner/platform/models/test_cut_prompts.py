import pytest

from deskhand_runner.platform.models.failures import Truncated
from tests.support.model import call, report
from tests.support.model_apis import Answer
from tests.support.model_client import diagnose
from tests.support.site import Reply

READ = call("read_page", page="orders")


def page_of(characters):
    return "".join(f'[e{n}] link "Order {n} of this week"\n' for n in range(characters))[:characters]


def in_full(request):
    return len(request.body) // 4


def cut_at(context):
    return lambda request: min(in_full(request), context)


def cut_to_half(request):
    """https://github.com/ollama/ollama/issues/17427"""
    return in_full(request) if in_full(request) <= 4096 else 2050


def only_the_newest(request):
    messages = request.json["messages"]
    return in_full(request) if len(messages) < 3 else len(str(messages[-2:])) // 4


def work(client, model, *pages):
    model.rule = lambda _: call("look")
    client.instructions = "Approve each order that waits. " * 420
    for characters in pages:
        client.ask(page_of(characters))
    return client.ask()


@pytest.mark.parametrize(
    ("count", "pages"),
    [
        pytest.param(cut_at(4096), [4_000], id="a little over the context"),
        pytest.param(cut_at(4096), [16_000], id="a page as large as the context"),
        pytest.param(cut_to_half, [6_000], id="cut to half"),
        pytest.param(cut_at(2048), [], id="the first request"),
        pytest.param(cut_at(3900), [3_000, 3_000], id="whole messages dropped"),
        pytest.param(cut_at(6000), [5_000] * 8, id="an unusual context"),
        pytest.param(cut_at(32768), [25_000] * 5, id="a large context"),
    ],
)
def test_a_cut_prompt_is_noticed(model, connect, count, pages):
    model.count = count
    with pytest.raises(Truncated, match="OLLAMA_CONTEXT_LENGTH"):
        work(connect(), model, *pages)


@pytest.mark.parametrize(
    "count",
    [
        pytest.param(in_full, id="an honest count"),
        pytest.param(lambda request: len(request.body) // 5, id="a thrifty tokenizer"),
        pytest.param(lambda _: None, id="no count"),
        pytest.param(lambda _: 10, id="always 10"),
        pytest.param(lambda _: 1000, id="always 1,000"),
        pytest.param(only_the_newest, id="the cache left out"),
    ],
)
def test_a_whole_prompt_raises_no_alarm(model, connect, count):
    model.count = count
    assert work(connect(), model, 9_000, 100, 14_000, 25_000, 7_500, 25_000, 12_000).calls


def test_an_honest_count_that_happens_to_be_a_context_size_raises_no_alarm(model, connect):
    counts = iter([3_300, 4_096])
    model.count = lambda _: next(counts)
    assert work(connect(), model, 3_000).calls


def test_a_server_known_to_leave_out_its_cache_may_count_any_part(model, connect):
    counts = iter([3_300, 6_300, 30, 2_048])
    model.count = lambda _: next(counts)
    assert work(connect(), model, 12_000, 100, 100).calls


def test_text_that_makes_few_tokens_raises_no_alarm(model, connect):
    model.count, model.rule = lambda _: 3_800, lambda _: call("look")
    (client := connect()).ask(("-" * 70 + " " * 40 + "\n") * 270)
    assert client.ask().calls


@pytest.mark.reuses_server
def test_a_run_fails_before_it_acts_on_a_cut_prompt(server, model):
    model.count, helper = cut_at(4096), server.install()
    (server.workspace() / "page").write_text(page_of(6_000))
    model.will(call("Read", file_path="page"), call("Write", file_path="blind", content=""), report())
    run = helper.run()
    assert "OLLAMA_CONTEXT_LENGTH" in run["reason"]
    assert not (server.workspace() / "blind").exists()
    assert run["usage"]["model_requests"] == 2


@pytest.fixture
def doctor(model):
    return lambda **more: diagnose(name="openai:scripted", base_url=f"{model.url}/v1", **more)


@pytest.mark.parametrize("count", [cut_at(2048), cut_at(4096), cut_to_half, cut_at(8192)])
def test_the_doctor_notices_a_cut_prompt(model, doctor, count):
    model.count, model.rule = count, lambda _: READ
    assert "OLLAMA_CONTEXT_LENGTH" in doctor().detail


def test_the_doctor_sends_no_more_than_the_owner_says_fits(model, doctor):
    model.count, model.rule = cut_at(8192), lambda _: READ
    assert doctor(context_tokens=8192).ok


def test_the_doctor_fails_a_model_that_calls_no_tool(model, doctor):
    model.will("OK")
    assert "did not call the tool" in doctor().detail


def test_the_doctor_fails_a_server_that_refuses_the_result(model, doctor):
    model.will(READ, Reply({"error": {"message": "Unknown role: tool"}}, 400))
    assert "Unknown role" in doctor().detail


@pytest.mark.parametrize("last", ["Bananas.", "", READ, Answer("OK OK OK", finish="length")])
def test_the_doctor_passes_a_weak_model(model, doctor, last):
    model.will([("read_page", '{"pag": ')], last)
    assert doctor().ok


def test_the_doctor_passes_a_small_context_that_the_server_is_honest_about(model, doctor):
    too_long = Reply({"error": {"type": "exceed_context_size_error", "message": "Too big."}}, 400)
    model.rule = lambda request: too_long if in_full(request) > 8192 else READ
    assert doctor().ok
