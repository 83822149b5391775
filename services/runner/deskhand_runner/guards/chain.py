"""The one place where a run's tools are put together, and wrapped in the guards."""

from deskhand_runner.guards.repetition import Repetition
from deskhand_runner.runs.job import Job
from deskhand_runner.tools.browser import BrowserTools
from deskhand_runner.tools.files import file_tools
from deskhand_runner.tools.interface import Toolbox, Tools
from deskhand_runner.tools.memory import MemoryTools
from deskhand_runner.tools.reports import ReportTools


def guarded_tools(job: Job) -> Tools:
    toolbox = Toolbox(
        [
            *BrowserTools(job).tools(),
            *file_tools(job.files),
            *MemoryTools(job).tools(),
            *ReportTools(job).tools(),
        ]
    )
    return Repetition(job, toolbox)
