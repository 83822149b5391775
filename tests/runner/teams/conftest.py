from functools import partial

import pytest

from tests.support.cast import Team


@pytest.fixture
def form(server):
    return partial(Team, server)


@pytest.fixture
def lead(cast):
    return cast["Research Lead"]


@pytest.fixture
def scout(cast):
    return cast["Scout"]


@pytest.fixture
def writer(cast):
    return cast["Writer"]
