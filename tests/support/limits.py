"""The constants that bound what Deskhand takes, by `module.NAME`."""

import re
from importlib import import_module

from tests.support.packages import ROOT, SOURCE_FOLDERS


def _modules():
    for path in (path for folder in SOURCE_FOLDERS for path in folder.rglob("*.py")):
        dotted = re.search(r"deskhand_[^/]*/.*(?=\.py)", path.relative_to(ROOT).as_posix())[0].replace("/", ".")
        for name in re.findall(r"^([A-Z][A-Z_]+) = [\d(]", path.read_text(), re.MULTILINE):
            yield f"{path.stem}.{name}", dotted


MODULES = dict(_modules())


def value_of(limit):
    return getattr(import_module(MODULES[limit]), limit.partition(".")[2])
