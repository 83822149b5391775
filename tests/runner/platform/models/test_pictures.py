import pytest

from tests.support.model import call, report
from tests.support.site import Reply

pytestmark = pytest.mark.reuses_server
LOOK = call("Read", file_path="chart.png")


@pytest.fixture
def helper(server):
    helper = server.install()
    (server.workspace() / "chart.png").write_bytes(b"\x89PNG" + bytes(100))
    return helper


@pytest.mark.parametrize(
    ("status", "words"), [(400, "Unknown variant."), (404, "No endpoints support image input."), (413, "Too much.")]
)
def test_a_model_that_refuses_a_picture_is_told_that_it_cannot_see_it(helper, model, status, words):
    model.will(LOOK, Reply({"error": {"message": words}}, status), report())
    helper.run()
    assert "You cannot see chart.png" in model.requests[2].json["messages"][-1]["content"]


def test_a_failure_for_another_cause_does_not_turn_pictures_off(helper, model):
    model.rule = lambda request: Reply({"error": {"message": "Expired."}}, 401) if len(model.requests) > 1 else LOOK
    helper.run()
    assert [b"image_url" in request.body for request in model.requests] == [False, True]


@pytest.mark.limit("pictures.MAX_PICTURE_BYTES")
def test_a_picture_that_is_too_large_is_not_passed_over_in_silence(server, helper, model):
    (server.workspace() / "chart.png").write_bytes(bytes(3_500_001))
    model.will(LOOK, report())
    helper.run()
    assert "You cannot see chart.png" in model.requests[1].json["messages"][-1]["content"]


def test_of_two_pictures_the_one_that_is_not_shown_is_named(server, helper, model):
    (server.workspace() / "other.png").write_bytes(b"\x89PNG")
    model.will(LOOK + call("Read", file_path="other.png"), report())
    helper.run()
    assert b"You cannot see chart.png" in model.requests[1].body
    assert model.requests[1].body.count(b"data:image/png") == 1
