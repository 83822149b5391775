from functools import partial

import pytest

from tests.support.scripted_team import Team


@pytest.fixture
def create_team(server):
    return partial(Team, server)


@pytest.fixture
def lead(scripted_team):
    return scripted_team["Research Lead"]


@pytest.fixture
def scout(scripted_team):
    return scripted_team["Scout"]


@pytest.fixture
def writer(scripted_team):
    return scripted_team["Writer"]
