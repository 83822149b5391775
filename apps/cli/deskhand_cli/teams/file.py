"""A team as a YAML file: the body of `POST /teams`, in which a Digital Human may go by its name."""

from pathlib import Path
from typing import Any

from deskhand_cli.connection import among
from deskhand_cli.failure import Failure
from deskhand_contracts.budgets import Limits
from deskhand_contracts.digital_humans import DigitalHuman
from deskhand_contracts.scheduler import Schedule
from deskhand_contracts.teams import NewMember, NewTeam, TeamBudget
from deskhand_dhp import yaml12
from deskhand_dhp.documents import finding, validated
from deskhand_dhp.findings import PackageError

_BY_NAME = "digital_human"
_KEYS = [_BY_NAME, *(key for shape in (NewTeam, NewMember, Schedule, TeamBudget, Limits) for key in shape.model_fields)]


def read_team(path: Path, known: list[DigitalHuman]) -> NewTeam:
    path = path / "team.yaml" if path.is_dir() else path
    if not path.is_file():
        raise Failure(f"There is no {path}. A Digital Human's package goes in with `deskhand import`.")
    document = yaml12.load(path.read_bytes(), str(path))
    members: Any = document.value.get("members") if isinstance(document.value, dict) else None
    for number, member in enumerate(members if isinstance(members, list) else []):
        if isinstance(member, dict) and _BY_NAME in member:
            try:
                found = among(known, str(member.pop(_BY_NAME)), "Digital Human", "deskhand list")
            except Failure as failure:
                raise PackageError(finding(document, ("members", number, _BY_NAME), str(failure))) from None
            member["digital_human_id"] = found.id
    return validated(NewTeam, document, _KEYS)
