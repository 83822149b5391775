"""The second example, and the browser tools, in a web system that we did not write."""

import re

import pytest

from deskhand_dhp.files import read_path
from tests.support.model import report
from tests.support.packages import ROOT, package


def test_dormant_accounts_are_listed_and_then_deactivated(server, admin_url, django_admin):
    sweeper = server.install(read_path(ROOT / "examples/django-dormant-accounts"))
    sweeper.change(config={"admin_url": admin_url})
    sweeper.sign_in(django_admin.login)
    inactive = "SELECT username, email FROM auth_user WHERE NOT is_active"

    assert "Dormant accounts: 2. Deactivated: 0." in sweeper.run()["report"]
    assert django_admin.query(inactive) == []

    sweeper.change(config={"deactivate": True})
    assert [sweeper.run()["status"] for _ in range(2)] == ["succeeded", "skipped"]
    assert django_admin.query(inactive) == [
        {"username": "dormant-1", "email": "dormant-1@example.org"},
        {"username": "dormant-2", "email": ""},
    ]
    assert (
        django_admin.query("SELECT change_message FROM django_admin_log")
        == [{"change_message": '[{"changed": {"fields": ["Active"]}}]'}] * 2
    )


@pytest.mark.thorough
def test_a_model_signs_in_and_adds_a_group_by_snapshot_and_click(server, model, begin, admin_url, django_admin):
    def uid(label):
        return re.search(rf'\[(\w+)\] \w+ "{label}', model.does("browser_snapshot"))[1]

    helper = server.install(package(browser_login=[{"url": admin_url, "label": "Admin"}]))
    helper.change(mode="act")
    run = begin(helper)
    model.does("browser_navigate", url=f"{admin_url}auth/group/add/")
    entries = [{"uid": uid("Username"), "value": "admin"}, {"uid": uid("Password"), "value": "admin-password"}]
    model.does("browser_fill", elements=entries)
    assert "admin-password" not in model.does("browser_snapshot")
    model.does("browser_press_key", key="Enter")
    model.does("browser_wait_for", text="Add group")
    model.does("browser_fill", uid=uid("Name"), value="审批组")
    model.does("browser_click", uid=uid('Save"'))

    assert "was added successfully" in model.does("browser_snapshot")
    model.will(report())
    assert server.outcome(run)["status"] == "succeeded"
    assert django_admin.query("SELECT name FROM auth_group") == [{"name": "审批组"}]
