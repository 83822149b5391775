"""What counts as a change, in an item and in a page."""

import random
from datetime import UTC, datetime

import pytest

from deskhand_runner.platform.steady_text import reading_of_item, steady

NOW = datetime(2026, 3, 5, tzinfo=UTC)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("2025-03-05", "2025-05-03"),
        ("结束:\t2025-03-05 18:00:00", "结束:\t2025-09-30 18:00:00"),
        ("$100", "€100"),
        ("Receipt ✓", "Receipt ✗"),
        ("At 09:30", "At 30:09"),
        ("-40", "40"),
    ],
)
def test_these_change_an_items_words(before, after):
    assert reading_of_item(before, "7").words != reading_of_item(after, "7").words


@pytest.mark.parametrize(
    ("before", "after"), [("Qty:\t2\nPrice:\t900", "Qty:\t900\nPrice:\t2"), ("From Ann to Bo", "From Bo to Ann")]
)
def test_values_that_change_places_change_its_lines_and_not_its_layout(before, after):
    one, other = reading_of_item(before, "7"), reading_of_item(after, "7")
    assert (one.layout == other.layout, one.lines == other.lines) == (True, False)


def test_moved_columns_and_a_later_look_change_nothing():
    chance = random.Random(1)
    for _ in range(200):
        cells = [f"Sum:\t{chance.randrange(9999)}.50", "Paper 纸", "#7", f"Due:\t2026-0{chance.randrange(1, 10)}-11"]

        def read(cells=cells):
            changing = [f"{chance.randrange(2, 50)} minutes ago", f"Seen:\t09:{chance.randrange(10, 60)}:00"]
            return reading_of_item("\n".join(chance.sample(cells + changing, 6)), "7")

        assert read() == read()


@pytest.mark.parametrize(
    ("before", "after", "is_a_change"),
    [
        ("Order 1000234567", "Order 1000234999", True),
        ("Last mail 2025-03-05 09:00", "Last mail 2025-03-06 09:00", True),
        ("Meeting at 09:00", "Meeting at 10:00", True),
        ("Updated at 09:00", "Updated at 10:00", False),
        ("2026-03-05T09:00:01.5Z, 12 ms", "2026-03-05T10:15:07.2Z, 9 ms", False),
        ("/list?_=1772668800000", "/list?_=1772668923456", False),
    ],
)
def test_a_page_changes_by_all_but_its_clocks(before, after, is_a_change):
    assert (steady(before, NOW) != steady(after, NOW)) == is_a_change
