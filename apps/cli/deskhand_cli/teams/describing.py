"""Teams and their runs, for a terminal."""

from deskhand_cli.terminal import brief, moment, table
from deskhand_contracts.boards import Board, Message, Output
from deskhand_contracts.teams import Member, Team

_ESCALATIONS = {"lead": "go to the lead first", "owner": "come straight to you"}
_SENDERS = {"owner": "You", "host": "The team's owner", "start": "Deskhand", "notice": "Deskhand"}


def describe_team(team: Team) -> str:
    last = team.last_run
    facts = {
        "Goal": brief(team.goal, 120),
        "State": team.state,
        "Host": team.host and f"{team.host.url}: {team.host.problem or 'online'}",
        "Coordination": team.mode,
        "Questions": _ESCALATIONS[team.escalation],
        "Schedule": team.schedule if team.scheduled else "off",
        "Next due": "\n".join(map(moment, (team.next_due or [])[:3])),
        "Deadline": f"{team.deadline_hours:g} h",
        "Budget": ", ".join(
            f"{n:,} {kind} {period.replace('_', ' ')}"
            for period, limits in team.budget
            for kind, n in limits
            if n is not None
        ),
        "Last run": last and f"{last.status}: {brief(last.reason or last.report)}".rstrip(": "),
    }
    if team.host:
        facts = {name: facts[name] for name in ("Goal", "State", "Host", "Coordination", "Last run")}
    names = {member.id: member.name for member in team.members}
    members = [
        (it.name, it.mode or "", names.get(it.reports_to or "", "(lead)"), _duty(it), _place(team, it))
        for it in team.members
    ]
    parts = [
        table([team.name, team.id], [(name, value) for name, value in facts.items() if value]),
        table(["Member", "Mode", "Reports to", "Duty", "Digital Human"], members),
        "\n".join(f"warning: {warning}" for warning in team.warnings),
    ]
    return "\n\n".join(filter(None, parts))


def _duty(member: Member) -> str:
    return brief(member.duty or (member.suggested_duty and f"(suggested) {member.suggested_duty}"))


def _place(team: Team, member: Member) -> str:
    if member.computer:
        return f"on {member.computer}, {'online' if member.is_online else 'offline'}"
    return f"{member.digital_human_id}{f', others may: {member.others_may}' if team.host or team.peers else ''}"


def describe_board(board: Board, outputs: list[Output]) -> str:
    sections: dict[tuple[str, ...], list[tuple[object, ...]]] = {
        ("Member", "State", "Unread", "Tokens", "USD", "Its part", ""): [
            (
                s.member.name,
                s.state,
                s.unread,
                f"{s.usage.tokens:,}",
                f"{s.usage.usd:.4f}",
                s.run_id or "",
                brief(s.doing),
            )
            for s in board.seats
        ],
        ("Task", "Assignee", "Status", ""): [
            (brief(t.title), t.assignee.name, "in review" if t.awaits_review else t.status, brief(t.note))
            for t in board.tasks
        ],
        ("Periodic check", "On", "When", ""): [
            (c.id, c.member.name, moment(c.once_at) if c.once_at else c.schedule, brief(c.instruction))
            for c in board.checks
        ],
        ("Output", "By", "File", ""): [
            (o.id, o.author.name, o.file.path if o.file else "", brief(o.text)) for o in reversed(outputs)
        ],
    }
    return "\n\n".join(table(headings, rows) for headings, rows in sections.items() if rows)


def describe_message(message: Message) -> str:
    """Its text is indented, so that it cannot pass for another message's heading."""
    sender = message.sender.name if message.sender else _SENDERS[message.kind]
    unread = "" if message.delivered_at else " (unread)"
    recipient = message.recipient.name if message.recipient else "You"
    return "\n  ".join([f"{moment(message.at)} {sender} → {recipient}{unread}", *message.text.splitlines()])
