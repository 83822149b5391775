"""All that one run works with."""

from dataclasses import dataclass

from deskhand_contracts.runs import Trigger
from deskhand_dhp.package import Package
from deskhand_runner.runner import Runner
from deskhand_runner.runs.transcript import Transcript
from deskhand_runner.tables import DigitalHumanRow, Setup
from deskhand_runner.workspaces.files import WorkspaceFiles


@dataclass(frozen=True)
class Job:
    runner: Runner
    run_id: str
    trigger: Trigger
    setup: Setup
    package: Package
    digital_human: DigitalHumanRow
    """As it was when this stretch began."""
    files: WorkspaceFiles
    transcript: Transcript
