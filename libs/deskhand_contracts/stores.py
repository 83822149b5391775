"""Getting a package out of a store: browsing, installing and updating."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, StringConstraints

from deskhand_contracts.common import Id, Input, Label, Page
from deskhand_dhp.fields import WebAddress
from deskhand_dhp.findings import Finding
from deskhand_dhp.powers import Power
from deskhand_dhp.spec import Slug
from deskhand_sentences.coded import Coded

OWN_STORE = "own"
"""The id of the store that this Deskhand serves."""

StoreToken = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[!-~]*$", max_length=4000)]
Words = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200, pattern=r"^[^\x00-\x1f\x7f]*$")]


class NewStore(Input):
    url: WebAddress = Field(max_length=1000, description="The folder that holds its index.json.")
    name: Label | None = Field(None, description="By default, its host.")
    token: StoreToken = Field("", repr=False, description="A publisher's token, or one that only reads.")


class StoreChange(Input):
    name: Label | None = None
    token: StoreToken | None = Field(None, repr=False, description="Empty removes it.")


class Store(Coded):
    id: str
    name: str
    url: str | None = Field(description="Null for this Deskhand's own, which is at /store.")
    has_token: bool
    packages: int
    problem: str | None = Field(description="What went wrong when its index was last read.")


class Search(BaseModel):
    q: Words = Field("", description="Every word must occur, in any of the package's languages.")
    category: Words = ""
    type: Words = ""
    store_id: Words = ""
    locale: Words = ""
    limit: int = Field(50, ge=1, le=500)
    after: str | None = Field(None, pattern=r"^[0-9]{1,9}$")


class Offer(BaseModel):
    store_id: str
    store_name: str
    slug: str
    name: str
    version: str
    author: str
    publisher: str | None = Field(description="Who submitted it, if the store says. The author is the package's word.")
    description: str
    type: str
    category: str
    tags: list[str]


class Offers(Page[Offer]):
    categories: dict[str, int] = Field(description="How many match in each.")
    problems: dict[str, str] = Field(description="By name, the stores that are shown as they were last read.")


class Named(Input):
    slug: Slug


class OfferQuery(Named):
    locale: Words = ""


class Provenance(BaseModel):
    """Which store a package was installed from, and as what."""

    store_id: str
    slug: str
    version: str
    digest: str = Field(description="Of its files, with the skills that came with it.")
    skills: dict[str, str] = Field(description="The version of each skill that came with it, by slug.")


class OfferDetail(Offer, Coded):
    provenance: Provenance | None = Field(None, description="Null if it cannot be installed.")
    obstacle: str | None = Field(None, description="Why it cannot be installed.")
    checksum: Literal["verified", "unverifiable", "absent"] | None = None
    readme: str | None = None
    powers: list[Power] = []
    warnings: list[Finding] = []


class Installation(Named):
    digest: Id | None = Field(None, description="The one that was shown. If the store now serves another: 409.")
    workspace: Label | None = None
    name: Label | None = None


class StoreStatus(BaseModel):
    later_version: str | None = None
    takedown: str | None = Field(None, description="Set if a store has taken this version down, and says why.")


class Update(BaseModel):
    offer: OfferDetail
    is_available: bool = Field(description="It is later, or it is all that is left after a takedown.")
    widenings: list[Power] = Field(description="What it may do that the installed version may not.")
    replaces_edits: bool = Field(description="Whether the package was changed here since it was installed.")
    needs_consent: bool


class PackagePreview(BaseModel):
    version: str
    digest: str = Field(description="Give it as `consent` to accept the widenings.")
    widenings: list[Power] = Field(description="What it may do that the installed version may not.")
    replaces_edits: bool = Field(False, description="Whether it would undo what was changed here, as in the Editor.")


class UpdateRequest(Input):
    consent: Id | None = Field(None, description="The digest of the package that you accept, as you were shown it.")


class PackageUpdate(UpdateRequest):
    edit: bool = Field(False, description="It is the installed package with changes, which no import replaces unasked.")


class Sharing(BaseModel):
    policy: bool = Field(False, description="Whether to write the owner's policy into the spec.")


class DisclosureQuery(Sharing):
    names: Words = Field("", description="More names to look for, with commas between them.")


class NewSubmission(Sharing, Input):
    store_id: Id = OWN_STORE
