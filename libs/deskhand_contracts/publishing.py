"""Getting a package into a store: publishers, submissions and their review."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import AliasChoices, BaseModel, Field, StringConstraints, computed_field

from deskhand_contracts.common import Input, Label, Paging
from deskhand_dhp.comparing import ComparedFile
from deskhand_dhp.powers import Power

Severity = Literal["pass", "warn", "fail"]
SubmissionStatus = Literal["pending", "approved", "rejected", "taken_down"]
Reason = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]


class NewPublisher(Input):
    name: Label


class Publisher(BaseModel):
    id: str
    name: str
    created_at: datetime
    has_token: bool


class IssuedPublisher(Publisher):
    token: str = Field(description="For `/store/apps`. It is shown this once.")


class Verdict(BaseModel, frozen=True):
    """One thing that a rule found. With the severity `pass` it is only a note."""

    rule: str
    severity: Severity
    message: str = ""
    file: str | None = None
    line: int | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def requires_human(self) -> bool:
        return self.severity == "warn"

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.file and self.line else self.file or ""


class Review(BaseModel):
    overall: str = "pass"
    verdicts: list[Verdict] = []


class Receipt(BaseModel):
    """A store's answer to a submission."""

    id: str | None = None
    slug: str = ""
    version: str = ""
    verdict: Literal["approved", "rejected", "pending"] = "rejected"
    report: Review = Review()
    path: str | None = None
    checksum: str | None = None
    size_bytes: int | None = None
    error: str | None = None


class Publication(BaseModel):
    """The latest submission under a slug, as its publisher sees it."""

    slug: str
    name: str = ""
    type: str = ""
    version: str = ""
    status: str = Field(description="`pending`, `listed`, `rejected`, or `hidden` once unpublished or taken down.")
    listed_version: str | None = Field(None, description="What the store offers now, which may be an earlier one.")
    takedown_by: str | None = Field(None, description="Who hid it: `self` or `admin`.")
    reject_reason: str | None = Field(None, validation_alias=AliasChoices("reject_reason", "rejectReason"))
    submitted_at: str | None = Field(None, validation_alias=AliasChoices("submitted_at", "submittedAt"))
    installs: int | None = Field(None, description="How often it was downloaded to be installed.")
    can_be_relisted: bool = Field(False, description="Its publisher has hidden a version that still stands.")
    report: Review | None = None

    @property
    def standing(self) -> str:
        """The status, with the two ways to be hidden told apart."""
        return {"self": "unpublished", "admin": "taken_down"}.get(self.takedown_by or "", self.status)


class Publications(BaseModel):
    publications: list[Publication]


class Submission(BaseModel):
    id: str
    slug: str
    name: str
    type: str
    version: str
    publisher: str
    status: SubmissionStatus
    is_listed: bool = Field(description="Whether it is the version that the store offers now.")
    reason: str | None
    report: Review
    submitted_at: datetime
    decided_at: datetime | None


class SubmissionFilter(Paging):
    status: SubmissionStatus | None = None
    slug: Label | None = None


class SubmissionDetail(Submission):
    earlier_version: str | None = Field(description="The last approved one, which the files are compared with.")
    files: list[ComparedFile] = Field(description="Empty if a rule rejected it, since its files are not kept.")
    powers: list[Power]
    widenings: list[Power]


class Approval(Input):
    reason: Reason | None = None


class Rejection(Input):
    reason: Reason


class Removal(Rejection):
    all_versions: bool = False
