"""Conversations: the list, one with its collaboration beside it, and what the owner gives it."""

import asyncio
from pathlib import PurePosixPath
from urllib.parse import urlencode

from starlette.responses import Response

from deskhand_console.language import _
from deskhand_console.pages.logins import login_of
from deskhand_console.pages.models import default_model
from deskhand_console.pages.questions import askers_of
from deskhand_console.routing import Pages
from deskhand_console.uploads import as_package, uploaded_files
from deskhand_console.visit import Visit
from deskhand_contracts.client import segment
from deskhand_contracts.conversations import ConversationChange, NewConversation, NewConversationMessage
from deskhand_contracts.digital_humans import DigitalHuman
from deskhand_contracts.runs import Status
from deskhand_dhp.files import MAX_PACKED_BYTES, write_zip

A_PAGE = 40

page = Pages("/conversations")


@page("GET", is_live=True)
async def list_page(visit: Visit) -> Response:
    it = await visit.digital_human(id) if (id := visit.query("with")) else None
    return await visit.show(
        "conversations/list.html",
        it=it,
        about=await visit.api.run(run_id) if it and (run_id := visit.query("run")) else None,
        conversations=await visit.api.conversations(A_PAGE, visit.query("after"), it.id if it else None),
        workspaces=await visit.api.workspaces(),
        needs_model=await _needs_model(visit, it),
    )


@page("POST")
async def start(visit: Visit) -> Response:
    message = _message(visit) if visit.value("text") else None
    fields = {name: visit.value(name) for name in NewConversation.model_fields}
    it = await visit.api.start_conversation(NewConversation(**fields | {"operate": bool(fields["operate"])}))
    if message:
        await visit.api.say(it.id, message)
    return visit.done(to=f"/conversations/{it.id}")


@page("GET", "/{id}", is_live=True)
async def conversation_page(visit: Visit, id: str) -> Response:
    api, talk = visit.api, await visit.api.conversation(id)
    it, messages = (
        await visit.digital_human(talk.speaker_id),
        await api.conversation_messages(id, A_PAGE, visit.query("after")),
    )
    turns = [message.run for message in messages.items if message.run and not message.run.ended_at]
    team = talk.collaboration
    waiting = [turn.id for turn in turns if turn.status == Status.WAITING]
    waiting += [team.run_id] if team and team.state != "ended" else []
    questions = [question for run_id in waiting for question in await api.open_questions(run_id=run_id)]
    is_own = talk.digital_human_id is None
    return await visit.show(
        "conversations/one.html",
        talk=talk,
        it=it,
        messages=messages,
        questions=questions,
        askers=await askers_of(visit, questions),
        proposals=await api.proposals("open", id),
        about=await api.run(talk.about_run_id) if talk.about_run_id else None,
        team_run=await api.run(team.run_id) if team else None,
        board=await api.board(team.run_id) if team else None,
        outputs=await api.outputs(team.run_id, A_PAGE, visit.query("outputs")) if team else None,
        login=await login_of(visit, it.id) if is_own else None,
        needs_model=await _needs_model(visit, it),
    )


@page("POST", "/{id}/messages")
async def say(visit: Visit, id: str) -> Response:
    await visit.api.say(id, _message(visit))
    here = f"/conversations/{segment(id)}"
    return visit.done(fields={"text": ""}, to=None if visit.text("next") == here else here)


@page("POST", "/{id}/change")
async def change(visit: Visit, id: str) -> Response:
    await visit.api.change_conversation(
        id, ConversationChange(title=visit.value("title"), operate=visit.value("operate"))
    )
    return visit.done()


@page("POST", "/{id}/stop")
async def stop(visit: Visit, id: str) -> Response:
    await visit.api.stop_conversation(id)
    return visit.done(_("The run is stopped."))


@page("POST", "/{id}/delete")
async def delete(visit: Visit, id: str) -> Response:
    await visit.api.delete_conversation(id)
    return visit.done(_("Deleted."), to="/conversations")


@page("POST", "/{id}/folders", max_form_bytes=MAX_PACKED_BYTES)
async def add_folder(visit: Visit, id: str) -> Response:
    sent = await uploaded_files(visit)
    first = PurePosixPath(sent[0][0])
    name = first.parts[0] if len(first.parts) > 1 else first.stem
    await visit.api.add_folder(id, name, await asyncio.to_thread(lambda: write_zip(as_package(sent))))
    return visit.done()


@page("POST", "/{id}/recordings/{view_id}")
async def start_recording(visit: Visit, id: str, view_id: str) -> Response:
    await visit.api.start_recording(id, view_id)
    view = f"/digital-humans/{(await visit.api.conversation(id)).speaker_id}/login/views/{segment(view_id)}"
    return visit.done(to=f"{view}?{urlencode({'recording': 'on'})}")


@page("POST", "/{id}/recordings/{view_id}/finish")
async def finish_recording(visit: Visit, id: str, view_id: str) -> Response:
    await visit.api.finish_recording(id, view_id, NewConversationMessage(text=visit.text("words"), stream=True))
    return visit.done(to=f"/conversations/{segment(id)}")


def _message(visit: Visit) -> NewConversationMessage:
    return NewConversationMessage(text=visit.text("text"), stream=True)


async def _needs_model(visit: Visit, it: DigitalHuman | None) -> bool:
    return visit.may("manage") and not (it and it.model) and not await default_model(visit)
