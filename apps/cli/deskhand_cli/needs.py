"""What a Digital Human still needs, with the command that gives it."""

import shlex

from deskhand_cli.commands.triggers import describe_trigger
from deskhand_cli.terminal import describe_digital_human, paragraphs, table
from deskhand_contracts.api import Deskhand
from deskhand_contracts.digital_humans import DigitalHuman
from deskhand_dhp.needs import Kind

_REMEDIES: dict[Kind, str] = {
    "setting": "deskhand set {name} {subject}=VALUE",
    "login": "deskhand login {name}",
    "shell": "deskhand shell {name} --on",
    "network": "deskhand shell {name} --on --network --variable GH_TOKEN",
    "folder": "deskhand folders {name} --add {subject}",
    "search": "deskhand search-provider --help",
    "channel": "deskhand channel add --help",
    "mcp": "deskhand mcp {name} --allow {subject}",
    "skill": "deskhand import PATH-OF-THE-SKILL",
}


async def describe_needs(deskhand: Deskhand, it: DigitalHuman) -> str:
    rows = [
        (need.text, _REMEDIES[need.kind].format(name=shlex.quote(it.name), subject=shlex.quote(need.subject)))
        for need in await deskhand.needs(it.id)
    ]
    return table(["It still needs", ""], rows) if rows else ""


async def describe_newcomer(deskhand: Deskhand, it: DigitalHuman) -> str:
    triggers = map(describe_trigger, await deskhand.triggers(it.id))
    needs = await describe_needs(deskhand, it)
    return paragraphs(describe_digital_human(it), *triggers, needs, f"To try it: deskhand run {shlex.quote(it.name)}")
