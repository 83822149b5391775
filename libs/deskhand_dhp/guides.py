"""SKILL.md: a skill's instructions, under a heading in YAML that names and describes it."""

import re

from deskhand_dhp import yaml12
from deskhand_dhp.fields import as_written
from deskhand_dhp.files import GUIDE, Files, text_of
from deskhand_dhp.findings import PackageError, refusal
from deskhand_dhp.writing import written_spec

_HEADING = re.compile(r"\s*---[ \t]*[\r\n](.*?)[\r\n]---", re.DOTALL)


def description_in(guide: bytes) -> str:
    """One line, by which a model can tell whether to read the rest."""
    body = _HEADING.sub("", text_of(guide), count=1) if _HEADING.match(text_of(guide)) else text_of(guide)
    first = next((line for line in body.splitlines() if line.strip() and not line.startswith("#")), "")
    return " ".join((_heading(guide).get("description") or first).split())[:300]


def with_spec(files: Files) -> Files:
    """Makes a package of a skill's folder."""
    heading = _heading(files[GUIDE])
    if not heading.get("name"):
        raise refusal("must begin with a heading between two '---' lines, which gives the skill's 'name'", GUIDE, 1)
    about = {"name": heading["name"], "version": heading.get("version") or "1.0"}
    about["description"] = description_in(files[GUIDE]) or heading["name"]
    return files | written_spec({**about, "type": "skill", "skill_files": list(files)})


def _heading(guide: bytes) -> dict[str, str]:
    """Many are not valid YAML, since a description holds a colon. Those are read line by line."""
    written = match[1] if (match := _HEADING.match(text_of(guide))) else ""
    try:
        value = yaml12.load(written.encode(), GUIDE).value
    except PackageError:
        value = dict(re.findall(r"(?m)^(\w+):[ \t]*([^\r\n]*)", written[:10_000]))
    fields = value.items() if isinstance(value, dict) else []
    return {name: text for name, field in fields if isinstance(text := as_written(field), str)}
