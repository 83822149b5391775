import pytest

from deskhand_contracts.targets import Row, ShownStep
from deskhand_runner.digital_humans.lessons.visits import is_in_the_row


def click(page, source, link=None):
    return ShownStep(id="c1", do="click", page=page, link=link, row=Row(ids={source: "3"}, text="Modify"))


@pytest.mark.parametrize("source", ["id=no{item}", "data-tab={item}", "value={item}"])
def test_a_section_with_the_items_number_on_the_items_own_page_is_not_its_row(source):
    assert not is_in_the_row(click("http://desk/ticket/3", source, link="http://desk/ticket/3#no3"), "3")
    assert is_in_the_row(click("http://desk/tickets", source), "3")


@pytest.mark.parametrize("source", ["href=/ticket/{item}", "text=#{item}"])
def test_a_list_whose_address_has_the_items_number_still_has_its_row(source):
    assert is_in_the_row(click("http://desk/report/3", source), "3")
