import os
import subprocess
import sys
import zipfile

from hatchling.builders.wheel import WheelBuilder

from tests.support.packages import ROOT, SOURCE_FOLDERS


def test_the_wheel_has_every_file_and_its_demo_works_outside_the_checkout(tmp_path):
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site := tmp_path / "site")
    for package in SOURCE_FOLDERS:
        files = (it for it in package.rglob("*") if it.is_file() and "__pycache__" not in it.parts)
        assert [it for it in files if not (site / it.relative_to(package.parent)).exists()] == []

    # PYTHONPATH comes before the checkout.
    command, environment = [sys.executable, "-m", "deskhand_cli", "demo", "--once"], os.environ | {"PYTHONPATH": site}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0
    assert done.stderr == ""
    wanted = ["decider is the package's routine", "4 held", "nothing decided", "4 verified", "Nothing new"]
    wanted += ["Click “Approve”", "5 verified", "T-2006 approved"]
    positions = [done.stdout.index(part) for part in wanted]
    assert positions == sorted(positions)
    assert not (tmp_path / "data").exists()
