"""Makes the README's picture from today's console: `.venv/bin/python -m scripts.console_picture`."""

from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.rig import deskhand
from tests.support.console import ConsoleBrowsers, chromium
from tests.support.office import RunningOffice

PICTURE = Path(__file__).parents[1] / "docs" / "console.png"

with (
    TemporaryDirectory() as data,
    closing(RunningOffice()) as office,
    deskhand(Path(data)) as owner,
    chromium() as browser,
):
    sample = office.install_sample(owner, auto_approve=True)
    sample.run()
    page = ConsoleBrowsers(browser, owner).enter(viewport={"width": 1180, "height": 960}, color_scheme="light")
    page.goto(sample.path)
    page.screenshot(path=PICTURE)
