"""Asks the model which members a goal calls for."""

import asyncio
from contextlib import suppress

from pydantic import BaseModel, Field, ValidationError

from deskhand_contracts.common import well_formed
from deskhand_contracts.teams import MAX_BUILT_AT_ONCE, ProposedMember, ProposedMembers
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.models.choices import HOW_TO_SET, choose
from deskhand_runner.platform.models.pool import Connections
from deskhand_runner.platform.models.truncation import BYTES_PER_TOKEN
from deskhand_runner.platform.spending.queries import spend
from deskhand_runner.platform.tools import define
from deskhand_sentences.catalogue import Say
from deskhand_service.errors import Conflict, Invalid, Refusal

SECONDS = 180

_INSTRUCTIONS = f"""\
You staff a team of AI agents for the goal that the user gives. Each agent has a web browser, files and a memory. \
The team already has a lead, who hands out the work and writes the summary, so propose none.

Call propose_members once, with as few members as the goal needs and at most {MAX_BUILT_AT_ONCE}. Write in the \
goal's language. A name is a job title, never a person's name. A role is the agent's standing instructions, addressed \
to it. If the goal is too vague to staff, give no members, and advise what it should say."""


class ModelUnavailable(Refusal):
    status = 502


class ProposeMembers(BaseModel):
    """Propose the team's members."""

    members: list[ProposedMember] = []
    advice: str = Field("", description="Only if there are no members")


async def propose(context: Context, connections: Connections, goal: str) -> ProposedMembers:
    if (choice := await context.db.read(choose, context.vault, context.settings)) is None:
        raise Conflict(Say.PROPOSING_NEEDS_A_MODEL(how=HOW_TO_SET))
    connection = await connections.to(choice)
    from pydantic_ai.messages import ModelRequest, ModelResponse

    from deskhand_runner.agent.deciders.model import usage_of
    from deskhand_runner.platform.models.failures import ModelFailed

    request = ModelRequest.user_text_prompt(goal, instructions=_INSTRUCTIONS)
    tools, paid_for = [define("propose_members", ProposeMembers)], list[ModelResponse]()
    try:
        async with asyncio.timeout(SECONDS):
            response = await connection.ask([request], tools, retries=False, on_reply=paid_for.append)
    except (ModelFailed, TimeoutError) as failure:
        raise ModelUnavailable(str(failure) or f"The model {choice.name} did not answer in time.") from None
    finally:
        for reply in paid_for:
            usage = usage_of(choice, reply, len((_INSTRUCTIONS + goal).encode()) // BYTES_PER_TOKEN)
            await context.db.write(spend, context.today(), "", "", choice.name, usage)

    if response.finish_reason == "length":
        raise ModelUnavailable(Say.REPLY_CUT_OFF(model=choice.name))
    said = ProposeMembers(advice=response.text or "")
    for call in response.tool_calls[:1]:
        with suppress(ValidationError):
            said = ProposeMembers.model_validate_json(call.args_as_json_str())
    if not said.members:
        raise Invalid(f"{Say.NO_MEMBERS_PROPOSED()} {well_formed(said.advice[:1000])}".strip())
    for member in said.members:
        member.duty = member.duty or member.role[:500]
    distinct = {member.name.casefold(): member for member in said.members}
    return ProposedMembers(members=list(distinct.values())[:MAX_BUILT_AT_ONCE])
