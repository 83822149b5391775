import sys

import pytest

from tests.support.limits import value_of


@pytest.fixture
def lower_limit(monkeypatch):
    """Sets a limit that would take long to reach, in each module that has it."""

    def lower_limit(limit, value):
        name, usual = limit.partition(".")[2], value_of(limit)
        for module in [it for dotted, it in sys.modules.copy().items() if dotted.startswith("deskhand_")]:
            if getattr(module, name, None) is usual:
                monkeypatch.setattr(module, name, value)

    return lower_limit
