"""Logs as one JSON object a line. A line written for a run carries its id, in every service."""

import json
import logging
from datetime import UTC, datetime

from deskhand_contracts.client import current_run_id

_BUILT_IN = {*vars(logging.makeLogRecord({})), "message", "color_message"}
# These log whole addresses and bodies, which may hold secrets.
_TALKATIVE = (
    *("alembic", "anthropic", "dbos", "google_genai", "httpcore", "httpcore2", "httpx", "httpx2", "openai"),
    *("urllib3", "uvicorn", "watchfiles"),
)
# What these have to say reaches the owner in other ways, with the secrets taken out.
_SILENCED = ("apprise", "mcp")


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            "run_id": current_run_id.get(),
            "error": self.formatException(record.exc_info) if record.exc_info else None,
            **{name: value for name, value in vars(record).items() if name not in _BUILT_IN},
        }
        return json.dumps({name: value for name, value in line.items() if value is not None}, default=str)


def configure_logs(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=level.upper(), handlers=[handler], force=True)
    logging.captureWarnings(True)
    for name in _TALKATIVE:
        logging.getLogger(name).setLevel(logging.WARNING)
    for name in _SILENCED:
        logging.getLogger(name).propagate = False
        logging.getLogger(name).addHandler(logging.NullHandler())
