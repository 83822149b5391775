"""What a transaction can say that it has changed. `app.py` decides what follows from each."""

from enum import StrEnum, auto


class Signal(StrEnum):
    RUN_STATUS = auto()
    """With the id of a run, or of a team's run."""
    RUN_QUEUED = auto()
    WORK_QUEUED = auto()
    """With the name of the queue."""
    FILES_TO_APPLY = auto()
    """With the id of a rehearsal that held no work."""
    QUESTION_ASKED = auto()
    NOTIFICATION = auto()
    SCHEDULES = auto()
    """With the id of what they start."""
    PACKAGE = auto()
    TEAM_JOINED = auto()
