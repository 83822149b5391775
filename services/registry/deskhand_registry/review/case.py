"""What a rule is given, and how it answers."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from deskhand_contracts.publishing import Severity
from deskhand_dhp.findings import FieldPath
from deskhand_dhp.inspection.passages import Reading, read_text
from deskhand_dhp.package import Package


class Remark(NamedTuple):
    severity: Severity
    message: str
    file: str | None = None
    line: int | None = None


class Neighbour(NamedTuple):
    """A package that the store has, and has not rejected."""

    slug: str
    names: list[str]
    publisher: str
    is_listed: bool = True

    def __str__(self) -> str:
        return f"{self.slug}, by {self.publisher}" if self.is_listed else "another publisher's unlisted package"


@dataclass(frozen=True)
class Case:
    package: Package
    publisher: str
    neighbours: list[Neighbour] = field(default_factory=list)
    own_hosts: list[str] = field(default_factory=list)

    @cached_property
    def reading(self) -> Reading:
        return read_text(self.package)

    def about(self, path: FieldPath, severity: Severity, message: str) -> Remark:
        """A remark on a field of the spec."""
        return Remark(severity, message, self.package.spec_file, self.package.document.line_of(path))
