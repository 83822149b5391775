"""The rules of rosters and tasks, on random teams."""

from contextlib import suppress
from typing import get_args

from hypothesis import given
from hypothesis import strategies as st

from deskhand_contracts.boards import Task, TaskStatus
from deskhand_runner.db.tables import MemberRow, TeamRow
from deskhand_runner.teams import tasks
from deskhand_runner.teams.members import draw_line
from deskhand_runner.teams.roster import Roster, who
from deskhand_service.errors import Invalid

SIZE = 6
someone = st.integers(0, SIZE - 1)


def roster_with(mode, lines=()):
    members = [MemberRow(id=f"mem_{n}", name=f"Member {n}", duty="") for n in range(SIZE)]
    roster = Roster(TeamRow(mode=mode), members)
    for member, manager in lines:
        with suppress(Invalid):
            draw_line(roster, members[member], members[manager].name)
    return roster


@given(st.lists(st.tuples(someone, someone)))
def test_however_the_lines_are_edited_they_form_a_tree_under_the_lead(lines):
    roster = roster_with("managed", lines)
    contacts = {(a.id, b.id) for a in roster.members for b in roster.contacts_of(a)}
    assert contacts == {(b, a) for a, b in contacts}
    assert len(contacts) == 2 * (SIZE - 1)
    for member in roster.members[1:]:
        assert [above for above, _ in zip(roster.managers_of(member), range(SIZE), strict=False)][-1] is roster.lead


@given(st.text(" \t\u3000", max_size=3), st.sampled_from([str.upper, str.lower, str.swapcase]), someone)
def test_names_ignore_case_and_outer_spaces(spaces, spell, number):
    roster = roster_with("free")
    assert roster.find(spaces + spell(f"Member {number}") + spaces) is roster.members[number]


@given(st.sampled_from(["free", "managed"]), st.lists(st.tuples(someone, st.sampled_from(get_args(TaskStatus)))))
def test_who_may_change_a_task_and_whom_that_wakes(mode, changes):
    roster = roster_with(mode)
    poster, assignee = roster.members[0 if mode == "managed" else 1], roster.members[2]
    task = Task(id="task_1", title="Look.", poster=who(poster), assignee=who(assignee))
    for number, status in changes:
        by, was_accepted = roster.members[number], task.status == "done" and not task.awaits_review
        try:
            task = tasks.with_status(task, status, roster, by)
        except Invalid:
            assert by is not roster.lead
            continue
        assert by.id in (roster.lead.id, poster.id, assignee.id)
        if mode == "managed" and by is not roster.lead:
            assert not was_accepted
            assert task.status != "rejected"
            assert task.awaits_review == (status == "done")
        woken = {member.id for member in tasks.woken_by(task, roster, by)}
        assert woken <= {poster.id, assignee.id} - {by.id}
        assert status != "done" or by is poster or poster.id in woken
