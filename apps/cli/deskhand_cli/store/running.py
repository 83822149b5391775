"""Commands for whoever runs a store. They also work against a registry that runs alone."""

import io
import shutil
import zipfile
from pathlib import Path
from typing import Annotated

import typer

from deskhand_cli.connection import among, connected
from deskhand_cli.failure import Failure
from deskhand_cli.store.describing import describe_powers, describe_review
from deskhand_cli.terminal import AsJson, brief, moment, paragraphs, progress, show, table
from deskhand_contracts.api import Deskhand
from deskhand_contracts.publishing import Approval, Rejection, Removal, Submission, SubmissionFilter, SubmissionStatus
from deskhand_dhp.comparing import ComparedFile
from deskhand_dhp.files import text_of
from deskhand_dhp.inspection.invisible import revealed
from deskhand_dhp.store_format import PACKAGES, TAKEDOWNS

Which = Annotated[str, typer.Argument(metavar="SUBMISSION", help="A slug, SLUG@VERSION, or a submission's id.")]
Reason = Annotated[str, typer.Option(help="The publisher is told this.")]


async def publishers(
    add: Annotated[str | None, typer.Option(metavar="NAME", help="Make a publisher, and print its token.")] = None,
    renew: Annotated[str | None, typer.Option(metavar="NAME", help="Replace its token.")] = None,
    revoke: Annotated[str | None, typer.Option(metavar="NAME", help="End its token. Its packages stay.")] = None,
    as_json: AsJson = False,
) -> None:
    """List those who may submit to this store, or make one."""
    async with connected() as deskhand:

        async def id_of(name: str) -> str:
            return among(await deskhand.publishers(), name, "publisher", "deskhand store publishers").id

        if add or renew:
            issued = await (
                deskhand.add_publisher(add) if add else deskhand.renew_publishers_token(await id_of(renew or ""))
            )
            show(as_json, issued, f"Give it to {issued.name} now, since it is not shown again:\n{issued.token}")
            return
        if revoke:
            await deskhand.revoke_publishers_token(await id_of(revoke))
        items = await deskhand.publishers()
    rows = [(it.name, "yes" if it.has_token else "revoked", moment(it.created_at), it.id) for it in items]
    listing = table(["Publisher", "Token", "Since", "Id"], rows)
    show(as_json, {"items": items}, listing if items else "Only you can submit. Make a publisher with --add NAME.")


async def queue(
    every: Annotated[bool, typer.Option("--all", help="Also those that are decided.")] = False,
    limit: int = 100,
    as_json: AsJson = False,
) -> None:
    """List the submissions that wait for a reviewer."""
    async with connected() as deskhand:
        page = await deskhand.submissions(SubmissionFilter(status=None if every else "pending", limit=limit))
    rows = [
        (it.slug, it.version, it.publisher, _standing(it), it.report.overall, it.id, brief(it.reason))
        for it in page.items
    ]
    listing = table(["Slug", "Version", "Publisher", "Status", "Rules", "Id", ""], rows)
    show(as_json, page, listing if rows else "Nothing was submitted." if every else "Nothing waits for review.")


async def review(
    submission: Which,
    file: Annotated[str | None, typer.Option(metavar="PATH", help="Print this file of it.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show a submission: the findings, what it may do, and the difference from the last approved version."""
    async with connected() as deskhand:
        id = await _find(deskhand, submission, None)
        if file:
            text = text_of((await deskhand.submitted_file(id, file))[1])
            show(as_json, {"path": file, "text": text}, revealed(text))
            return
        it = await deskhand.submission(id)
    text = paragraphs(
        f"{it.name} ({it.slug} {it.version}), from {it.publisher}: {_standing(it)}. {it.reason or ''}".strip(),
        describe_review(it.report),
        describe_powers("It may:", it.powers),
        describe_powers(f"Of that, {it.earlier_version} could not:", it.widenings),
        *map(_described, it.files),
        (f"To decide: deskhand store approve {it.id}, or reject with --reason." if it.status == "pending" else ""),
    )
    show(as_json, it, revealed(text))


async def approve(
    submission: Which, reason: Annotated[str | None, typer.Option()] = None, as_json: AsJson = False
) -> None:
    """List a submission in the store."""
    async with connected() as deskhand:
        _tell(await deskhand.approve(await _find(deskhand, submission, "pending"), Approval(reason=reason)), as_json)


async def reject(submission: Which, reason: Reason, as_json: AsJson = False) -> None:
    """Turn a submission away. Its publisher may mend it and submit it again."""
    async with connected() as deskhand:
        _tell(await deskhand.reject(await _find(deskhand, submission, "pending"), Rejection(reason=reason)), as_json)


async def take_down(
    submission: Which,
    reason: Annotated[str, typer.Option(help="The publisher, and all who run it, are told this.")],
    all_versions: Annotated[bool, typer.Option("--all-versions", help="Also its other approved versions.")] = False,
    as_json: AsJson = False,
) -> None:
    """Remove an approved version for good, and warn those who run it."""
    async with connected() as deskhand:
        id = await _find(deskhand, submission, "approved", is_any_enough=all_versions)
        _tell(await deskhand.take_down(id, Removal(reason=reason, all_versions=all_versions)), as_json)


async def export(folder: Path, as_json: AsJson = False) -> None:
    """Write the store to a folder that any web server can serve. It replaces an earlier export there."""
    if not _may_be_replaced(folder):
        raise Failure(f"{folder} holds files that no export made. Give an empty folder, or a new one.")
    async with connected() as deskhand:
        with progress("Copying the store"):
            _, archive = await deskhand.static_store()
    _unpack(archive, folder)
    show(as_json, {"path": folder}, f"Wrote the store to {folder}. Serve it from an origin that holds nothing else.")


def _may_be_replaced(folder: Path) -> bool:
    return (folder / TAKEDOWNS).exists() or not any(folder.glob("[!.]*"))


def _unpack(archive: bytes, folder: Path) -> None:
    # What was taken down since the last export must go.
    if (folder / PACKAGES).exists():
        shutil.rmtree(folder / PACKAGES)
    with zipfile.ZipFile(io.BytesIO(archive)) as copy:
        copy.extractall(folder)


async def _find(deskhand: Deskhand, name: str, status: SubmissionStatus | None, *, is_any_enough: bool = False) -> str:
    """To look at, the latest will do. A decision needs a name that fits only one."""
    if name.startswith("sub_"):
        return name
    slug, _, version = name.partition("@")
    page = await deskhand.submissions(SubmissionFilter(slug=slug, status=status, limit=500))
    found = [it for it in page.items if version in ("", it.version)]
    if not found:
        raise Failure(
            f"There is no {f'{status} ' if status else ''}submission {name}. See `deskhand store queue --all`."
        )
    if status and len(found) > 1 and not is_any_enough:
        raise Failure(f"Say which: {', '.join(f'{slug}@{it.version}' for it in found)}.")
    return found[0].id


def _standing(it: Submission) -> str:
    return "listed" if it.is_listed else it.status.replace("_", " ")


def _tell(it: Submission, as_json: bool) -> None:
    hidden = (
        " It is not listed: its publisher has unpublished it, or a later version is."
        if _standing(it) == "approved"
        else ""
    )
    show(as_json, it, f"{it.slug} {it.version} is {_standing(it)}.{hidden}")


def _described(file: ComparedFile) -> str:
    unshown = "" if file.change in ("same", "removed") or not file.size else "Not shown here. Print it with --file."
    return f"=== {file.path} ({file.change}, {file.size:,} bytes)\n{file.difference or unshown}".strip()
