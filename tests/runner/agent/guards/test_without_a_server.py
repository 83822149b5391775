"""A guard is handed only what it uses, so it can be tried on its own."""

import asyncio
from types import SimpleNamespace

from deskhand_contracts.events import Call, Returned
from deskhand_contracts.redaction import Redactor
from deskhand_runner.agent.guards.redaction import Redaction


class Echo:
    async def call(self, call):
        return [Returned(call_id=call.id, value=call.args)]


def test_a_secret_in_a_result_is_replaced():
    run = SimpleNamespace(secrets=SimpleNamespace(redactor=Redactor({"hunter2": "{{password}}"})))
    [result] = asyncio.run(Redaction(run, Echo()).call(Call(id="c1", tool="echo", args={"said": ["It is hunter2."]})))
    assert result.value == {"said": ["It is {{password}}."]}
