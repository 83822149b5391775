import pytest

from tests.support.model import call
from tests.support.model_apis import Answer


@pytest.mark.parametrize(
    ("reply", "named"),
    [
        (Answer("The first half", finish="length"), "was cut off"),
        (Answer(calls=call("team_send", to="Writer", message="Hal"), finish="content_filter"), "content filter"),
    ],
)
def test_the_lead_hears_why_a_member_got_no_usable_reply(create_team, lead, scout, writer, reply, named):
    scout.rule = lambda _: reply
    create_team("Scout", "Writer").start()
    lead.sends("Scout")
    lead.ends_turn()
    assert named in str(lead.mail)
    assert writer.requests == []
