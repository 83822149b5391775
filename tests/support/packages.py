"""Packages for tests."""

import io
import json
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
SOURCE_FOLDERS = [*ROOT.glob("libs/deskhand_*"), *ROOT.glob("*/*/deskhand_*")]
SPEC = {
    "name": "Helper",
    "version": "1.0",
    "author": "Tests",
    "description": "Helps.",
    "type": "automation",
    "system_prompt": "Help.",
}
REPORTS = "async (run) => run.call('report_to_user', { type: 'run_complete', message: 'Done.' })"
ASKS = """async (run) => {
  const answer = await run.call('report_to_user', { type: 'escalation', message: 'Go on?', choices: ['Yes', 'No'] })
  return `The answer was ${answer.choice ?? answer.text}.`
}"""


def package(routine=None, files=None, **spec):
    files = dict(files or {})
    if routine:
        files["routine.js"] = routine
        spec["deskhand"] = {"routine": "routine.js", **spec.get("deskhand", {})}
    files["spec.yaml"] = json.dumps(SPEC | spec, indent=1)
    return {name: data if isinstance(data, bytes) else data.encode() for name, data in files.items()}


def scheduled(**config):
    return [{"source": {"type": "schedule", "config": config}}]


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def unpack(files, folder):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


TABLES = {
    "runner": "deskhand_runner.db.tables",
    "browser": "deskhand_browser.storage.tables",
    "scheduler": "deskhand_scheduler.tables",
    "registry": "deskhand_registry.tables",
}
