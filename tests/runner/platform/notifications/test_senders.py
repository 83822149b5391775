"""Each way in which a chat robot can turn a message away."""

import asyncio
from datetime import UTC, datetime

import httpx
import pytest

from deskhand_runner.platform.notifications import senders
from deskhand_runner.platform.notifications.addresses import Address
from deskhand_service.settings import Settings

ROBOT = Address("dingtalk", "https://robot.invalid/send?access_token=the-robots-token", "", "robot.invalid")


@pytest.fixture
def robot(respx_mock, monkeypatch):
    monkeypatch.setattr(senders, "transport_to", lambda *_: httpx.MockTransport(respx_mock.async_handler))
    return respx_mock.post(ROBOT.url)


def send():
    message = senders.Message("not_1", "result", "Helper finished", "Done.", "http://deskhand.invalid/runs/1")
    return asyncio.run(senders.send(Settings(), ROBOT, message, datetime(2027, 1, 4, tzinfo=UTC)))


def test_a_message_that_is_taken_has_no_problem(robot):
    robot.respond(json={"errcode": 0})
    assert send() is None


@pytest.mark.parametrize(
    ("answer", "problem"),
    [
        (httpx.Response(200, json={"errcode": 310000}), "It refused the message"),
        (httpx.Response(200, html="<p>Sign in to the network"), "It refused the message"),
        (httpx.Response(429), "It answered HTTP 429."),
        (httpx.ReadTimeout("slow"), "It gave no answer in time"),
        (httpx.ConnectError("refused"), "It cannot be reached: refused"),
    ],
)
def test_a_message_that_is_not_taken_says_why(robot, answer, problem):
    robot.mock(side_effect=[answer])
    assert send().startswith(problem)


def test_a_problem_does_not_repeat_the_robots_token(robot):
    robot.respond(400, text="the-robots-token is not valid")
    assert "the-robots-token" not in send()
