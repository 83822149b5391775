"""Commands for runs and their questions."""

import asyncio
import sys
from typing import Annotated

import typer

from deskhand_cli.connection import Name, connected, find
from deskhand_cli.failure import Failure
from deskhand_cli.terminal import (
    AsJson,
    brief,
    describe_question,
    describe_run,
    moment,
    progress,
    say,
    show,
    table,
    warn_of_takedowns,
)
from deskhand_contracts.api import Deskhand
from deskhand_contracts.client import ServiceError
from deskhand_contracts.common import compact_json
from deskhand_contracts.events import Decided, Returned, Step, Wrote
from deskhand_contracts.runs import BUSY, Answer, Run, RunRequest, Status, is_team_run

RunOrName = Annotated[str, typer.Argument(metavar="RUN", help="A run's id, or a Digital Human for its latest run.")]
Waits = Annotated[bool, typer.Option(help="Wait until the run ends or asks a question.")]


async def run(
    name: Name,
    input: Annotated[str | None, typer.Option(help="A brief for this run alone.")] = None,
    wait: Waits = True,
    as_json: AsJson = False,
) -> None:
    """Run a Digital Human now, and print its report. Exits with 1 if the run fails or is stopped."""
    async with connected() as deskhand:
        warn_of_takedowns(it := await find(deskhand, name))
        started = await deskhand.start_run(it.id, RunRequest(input=input))
        await follow(deskhand, started, wait, as_json)


async def list_runs(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]")] = None,
    limit: int = 20,
    as_json: AsJson = False,
) -> None:
    """List the latest runs."""
    async with connected() as deskhand:
        names = {it.id: it.name for it in await deskhand.names()}
        items = (await deskhand.runs((await find(deskhand, name)).id if name else None, limit)).items
    rows = [
        (
            r.id,
            moment(r.created_at),
            names.get(r.digital_human_id or "", ""),
            r.status,
            brief(r.reason or r.report, 110),
        )
        for r in items
    ]
    listing = table(["Run", "Started", "Digital Human", "Status", ""], rows)
    show(as_json, {"items": items}, listing if items else "No runs yet. Those of a team are in `deskhand team runs`.")


async def report(
    run: RunOrName,
    steps: Annotated[bool, typer.Option("--steps", help="Also show each call and its result.")] = False,
    file: Annotated[str | None, typer.Option(metavar="PATH", help="Print a file that it staged, instead.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show a run's report."""
    async with connected() as deskhand:
        found = await _find_run(deskhand, run)
        if file:
            _print_file(await deskhand.staged_file(found.id, file))
            return
        taken = (await deskhand.steps(found.id))[::-1] if steps else []
        staged = await _staged_files(deskhand, found)
    lines = [line for step in taken for line in _step_lines(step)]
    text = "\n\n".join([describe_run(found), *staged, "\n".join(lines)])
    show(as_json, {**dict(found), "steps": taken} if steps else found, text.strip())


async def stop(run: RunOrName, as_json: AsJson = False) -> None:
    """Stop a run."""
    async with connected() as deskhand:
        stopped = await deskhand.stop((await _find_run(deskhand, run)).id)
    show(as_json, stopped, describe_run(stopped))


async def questions(as_json: AsJson = False) -> None:
    """List the questions that wait for you."""
    async with connected() as deskhand:
        names = {it.id: it.name for it in await deskhand.names()}
        items = await deskhand.open_questions()
    asked = [
        f"{question.member or names.get(question.digital_human_id)} asks: {describe_question(question)}"
        for question in items
    ]
    show(as_json, {"items": items, "next": None}, "\n\n".join(asked) or "No question is open.")


async def answer(
    question: Annotated[str, typer.Argument(help="A question's id, or the Digital Human that asks.")],
    reply: Annotated[list[str] | None, typer.Argument(help="A choice, its number, or your own words.")] = None,
    choice: str | None = None,
    text: str | None = None,
    wait: Waits = True,
    as_json: AsJson = False,
) -> None:
    """Answer a question. The run goes on."""
    async with connected() as deskhand:
        asker = None if question.startswith("q_") else (await find(deskhand, question)).id
        found = [q for q in await deskhand.open_questions() if q.id == question or q.digital_human_id == asker]
        if not found:
            raise Failure(f"'{question}' has no open question. See `deskhand questions`.")
        words = " ".join(reply or [])
        offered = {str(number): choice for number, choice in enumerate(found[0].choices, start=1)}
        picked = (offered | {choice.casefold(): choice for choice in found[0].choices}).get(words.casefold())
        if offered and words.isdecimal() and not picked:
            raise Failure(f"There is no choice {words}. To answer with that number itself, use --text.")
        if found[0].kind in ("approval", "doubt") and words and not picked:
            raise Failure(f"Answer 1 or 2: {' / '.join(found[0].choices)}. To add your own words, use --text.")
        await deskhand.answer(found[0].id, Answer(choice=choice or picked, text=text or (None if picked else words)))
        await follow(deskhand, await deskhand.run(found[0].run_id), wait, as_json)


async def follow(deskhand: Deskhand, run: Run, wait: bool, as_json: bool) -> None:
    try:
        with progress(f"Run {run.id}") as tell:
            while wait and run.status in BUSY:
                tell(f"{run.status}, {run.usage.steps} steps")
                run = await deskhand.run(run.id, wait=1)
    except asyncio.CancelledError:
        say(f"The run goes on. To end it: deskhand stop {run.id}", err=True)
        raise
    asked = await deskhand.open_questions(run_id=run.id) if run.status == Status.WAITING else []
    shown = run.model_copy(update={"reason": None}) if asked else run
    staged = await _staged_files(deskhand, run)
    show(as_json, run, "\n\n".join([describe_run(shown), *staged, *map(describe_question, asked)]))
    if run.status in (Status.FAILED, Status.STOPPED):
        raise typer.Exit(1)


async def _staged_files(deskhand: Deskhand, run: Run) -> list[str]:
    """A paragraph that names them, if there are any."""
    try:
        names = [file.path for file in await deskhand.staged_files(run.id)] if run.ended_at else []
    except ServiceError:  # This token may see the report, but not the files.
        return []
    heading = f"Files that stay with this rehearsal. To read one: deskhand report {run.id} --file PATH"
    return ["\n  ".join([heading, *names])] if names else []


def _print_file(data: bytes) -> None:
    if sys.stdout.isatty():  # What a model or a site wrote must not steer the terminal.
        say(data.decode(errors="replace"))
    else:
        sys.stdout.buffer.write(data)


async def _find_run(deskhand: Deskhand, id_or_name: str) -> Run:
    if id_or_name.startswith("run_") or is_team_run(id_or_name):
        return await deskhand.run(id_or_name)
    it = await find(deskhand, id_or_name)
    if it.last_run is None:
        raise Failure(f"{it.name} has not run yet.")
    return it.last_run


def _step_lines(step: Step) -> list[str]:
    event = step.event
    if isinstance(event, Decided):
        tokens = f" ({event.usage.input_tokens} tokens in, {event.usage.output_tokens} out)" if event.model else ""
        said = [f"{event.text}{tokens}"] if event.model or event.text else []
        said += [f"{call.tool} {compact_json(call.args)}" for call in event.calls]
    elif isinstance(event, Returned):
        said = [f"  → {'' if event.ok else 'error: '}{compact_json(event.value)}"]
    elif isinstance(event, Wrote):
        said = [f"  write {event.write.id}: {event.write.state}. {event.write.detail}"]
    else:
        said = [f"{event.type} {compact_json(event.model_dump(mode='json', exclude={'type'}, exclude_defaults=True))}"]
    return [f"{step.at.astimezone():%H:%M:%S.%f}"[:-3] + f" {step.actor:9} {brief(line, 200)}" for line in said]
