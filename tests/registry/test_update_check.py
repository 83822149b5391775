import pytest

from deskhand_service.routes import MAX_BATCH_BYTES
from tests.support.standalone_service import standalone_service


@pytest.mark.limit("routes.MAX_BATCH_BYTES")
def test_the_registry_checks_for_updates_of_ten_thousand_digital_humans():
    installed = {f"dh_{number:024}": {"digest": "0" * 64, "provenance": None} for number in range(10_000)}
    with standalone_service("registry") as registry:
        reply = registry.post("/news", json={"installed": installed})
        assert registry.post("/news", content=b" " * (MAX_BATCH_BYTES + 1)).status_code == 413
    assert reply.raise_for_status().json()["news"].keys() == installed.keys()
