"""Commands for a team's runs."""

from pathlib import Path
from typing import Annotated

import typer

from deskhand_cli.commands.runs import Waits, follow
from deskhand_cli.connection import connected
from deskhand_cli.failure import Failure
from deskhand_cli.saving import Force, save_file
from deskhand_cli.teams.describing import describe_board, describe_message
from deskhand_cli.teams.naming import TeamName, TeamOrRun, find_team, find_team_run
from deskhand_cli.terminal import AsJson, brief, describe_question, describe_run, moment, show, table
from deskhand_contracts.boards import NewMessage
from deskhand_contracts.runs import RunRequest


async def run(
    team: TeamName,
    input: Annotated[str | None, typer.Option(help="A brief for this run alone.")] = None,
    wait: Waits = True,
    as_json: AsJson = False,
) -> None:
    """Run a team now, and print its report. Exits with 1 if the run fails or is stopped."""
    async with connected() as deskhand:
        started = await deskhand.start_team_run((await find_team(deskhand, team)).id, RunRequest(input=input))
        await follow(deskhand, started, wait, as_json)


async def pause(team: TeamName, as_json: AsJson = False) -> None:
    """Stop the run that is going. The schedule stays as it is."""
    async with connected() as deskhand:
        before = await find_team(deskhand, team)
        await deskhand.pause_team(before.id)
        after = await deskhand.team(before.id)
    said = describe_run(after.last_run) if after.last_run and before.state != "idle" else "No run is going."
    if after.scheduled:
        said += f"\nIts schedule is still on. To turn it off: deskhand team schedule {after.id} --off"
    show(as_json, after, said)


async def list_runs(team: TeamName, limit: int = 20, as_json: AsJson = False) -> None:
    """List a team's runs. `deskhand report` shows one."""
    async with connected() as deskhand:
        page = await deskhand.team_runs((await find_team(deskhand, team)).id, limit)
    rows = [(it.id, moment(it.created_at), it.status, brief(it.reason or it.report, 110)) for it in page.items]
    show(as_json, page, table(["Run", "Started", "Status", ""], rows) if rows else "No runs yet.")


async def board(team: TeamOrRun, as_json: AsJson = False) -> None:
    """Show what each member is doing and has cost, with the tasks, periodic checks and outputs."""
    async with connected() as deskhand:
        run_id = await find_team_run(deskhand, team)
        found, outputs = await deskhand.board(run_id), (await deskhand.outputs(run_id, 500)).items
    show(as_json, {**dict(found), "outputs": outputs}, describe_board(found, outputs))


async def messages(team: TeamOrRun, limit: int = 50, as_json: AsJson = False) -> None:
    """Show the latest messages."""
    async with connected() as deskhand:
        page = await deskhand.messages(await find_team_run(deskhand, team), limit)
    show(as_json, page, "\n\n".join(map(describe_message, reversed(page.items))))


async def say_to(
    team: TeamOrRun,
    words: list[str],
    to: Annotated[str | None, typer.Option(metavar="MEMBER", show_default="the lead")] = None,
    as_json: AsJson = False,
) -> None:
    """Write to the lead or a member of a team that is running."""
    async with connected() as deskhand:
        run_id = await find_team_run(deskhand, team)
        sent = await deskhand.write_to_member(run_id, NewMessage(to=to, text=" ".join(words)))
        name = sent.recipient.name if sent.recipient else ""
        asked = [question for question in await deskhand.open_questions(run_id=run_id) if question.member == name]
    after = "`deskhand team messages` shows any reply."
    if asked:
        after = f"It reads mail only once its question is answered.\n\n{describe_question(asked[0])}"
    show(as_json, sent, f"Sent to {name}. {after}")


async def output(
    team: TeamOrRun,
    which: Annotated[str, typer.Argument(metavar="OUTPUT", help="An id or a file, from `deskhand team board`.")],
    save: Annotated[Path | None, typer.Option(metavar="FILE", help="Save its file, instead of printing it.")] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Print or save a finding, a result or a member's report."""
    async with connected() as deskhand:
        run_id = await find_team_run(deskhand, team)
        outputs = (await deskhand.outputs(run_id, 500)).items
        found = next((it for it in outputs if which == it.id or (it.file and which == it.file.path)), None)
        if found is None:
            raise Failure(
                f"The run {run_id} has no output '{which}'. See `deskhand team board`. For another run, give its id "
                "from `deskhand team runs` in place of the team."
            )
        data = (await deskhand.output_file(run_id, found.id))[1] if found.file else found.text.encode()
    if save:
        save_file(save, data, force=force)
    show(as_json, found, f"Saved {save}." if save else data.decode(errors="replace"))


async def stop_check(team: TeamName, check: str, as_json: AsJson = False) -> None:
    """Stop a periodic check, for good. `deskhand team board` lists them."""
    async with connected() as deskhand:
        await deskhand.stop_check((await find_team(deskhand, team)).id, check)
    show(as_json, {"id": check}, "Stopped.")
