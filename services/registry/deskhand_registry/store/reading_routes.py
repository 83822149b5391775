"""What a client reads of the store: indexes and loose files, as a static host would serve them."""

from collections.abc import Awaitable, Callable, Mapping
from functools import partial

from sqlmodel import Session, col, update
from starlette.responses import JSONResponse, Response

from deskhand_contracts.common import ErrorShape
from deskhand_dhp.files import SPEC_NAMES
from deskhand_dhp.store_format import ARCHIVE, INDEX, LOOSE, SPLIT_INDEXES, TAKEDOWNS
from deskhand_registry import packages
from deskhand_registry.context import Registry
from deskhand_registry.store import catalogue
from deskhand_registry.tables import SlugRow
from deskhand_service.errors import NotFound
from deskhand_service.routes import Attachment, Routes
from deskhand_service.settings import Settings

STORE = "/store"
# A package is fetched to show it and to compare it, far more often than to install it.
ONLY_A_LOOK = ("Sec-Purpose", "prefetch")
INDEXES = (INDEX, *SPLIT_INDEXES, TAKEDOWNS)

route = Routes(STORE, "Store protocol", ErrorShape)

# Beside the attachment's own headers: even if a browser showed a submitted file, it would have no origin.
_NEVER_A_PAGE = {
    "Content-Security-Policy": "sandbox; default-src 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
}


@route("GET", "/capabilities")
async def store_capabilities(registry: Registry) -> Response:
    features = {"installs": False, "featured": False, "collections": False, "reviewWorkflow": True}
    # With "account", Halo would want its user to sign in with a provider, instead of sending a token.
    return JSONResponse({"features": features | {"identityBinding": "shared"}})


@route("GET", "/{index}.json")
async def store_index(registry: Registry, index: str, if_none_match: str | None) -> Response:
    """`index`, or by type `digital-humans`, `skills` and `mcps`. `takedowns` lists what was taken down."""
    if (name := f"{index}.json") not in INDEXES:
        raise NotFound(f"The store has no {name}.")

    async def respond() -> Response:
        return Response(
            await registry.database.read(index_file, registry.settings, name), media_type="application/json"
        )

    # The tag is read first. If the store changes in between, the client only asks once too often.
    return await _unless_known(await registry.database.read(catalogue.revision), if_none_match, respond)


@route("GET", "/packages/{folder}/{version}/{file:path}")
async def store_file(
    registry: Registry, folder: str, version: str, file: str, if_none_match: str | None, headers: Mapping[str, str]
) -> Response:
    """A file of a version that is approved. `package.dhpkg` is all of them."""
    slug, name = folder.replace(".", "/"), file.removeprefix(LOOSE)
    digest = await registry.database.read(_public_digest, slug, version)

    async def respond() -> Response:
        read = packages.archive_of if file == ARCHIVE else partial(packages.file_of, name=name)
        data = await registry.database.read(read, digest)
        if file in (ARCHIVE, SPEC_NAMES[0]) and ONLY_A_LOOK[0] not in headers:
            counted = update(SlugRow).where(col(SlugRow.slug) == slug).values(downloads=SlugRow.downloads + 1)
            await registry.database.write(lambda session: session.exec(counted))
        return Attachment(name.rpartition("/")[2], data, "application/octet-stream").response()

    return await _unless_known(digest, if_none_match, respond)


def index_file(session: Session, settings: Settings, name: str) -> bytes:
    if name == TAKEDOWNS:
        return catalogue.takedowns(session)
    return catalogue.index(session, (settings.public_url or settings.url) + STORE, SPLIT_INDEXES.get(name))


def _public_digest(session: Session, slug: str, version: str) -> str:
    if row := session.get(SlugRow, slug):
        for submission in catalogue.history(session, slug):
            if submission.version == version and submission.digest and catalogue.is_public(submission, row):
                return submission.digest
    raise NotFound("The store offers no such package.")


async def _unless_known(tag: str, if_none_match: str | None, respond: Callable[[], Awaitable[Response]]) -> Response:
    etag = f'"{tag}"'
    response = Response(status_code=304) if etag in (if_none_match or "") else await respond()
    response.headers.update({"ETag": etag, "Cache-Control": "no-cache", **_NEVER_A_PAGE})
    return response
