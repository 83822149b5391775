from contextlib import ExitStack, closing

import pytest

from tests.support.model_client import ModelClient
from tests.support.vendors import VendorServer


@pytest.fixture
def connect(model):
    """Opens a connection, by default to the scripted model, with no Deskhand around it."""
    with ExitStack() as stack:

        def connect(**choice):
            choice = {"name": "openai:scripted", "base_url": f"{model.url}/v1"} | choice
            return stack.enter_context(closing(ModelClient(**choice)))

        yield connect


@pytest.fixture
def start_vendor():
    with ExitStack() as stack:
        yield lambda name: stack.enter_context(closing(VendorServer(name)))
