"""Saves what a command has fetched, and never over a file unless it is told to."""

from pathlib import Path
from typing import Annotated

import typer

from deskhand_cli.failure import Failure

Force = Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")]


def save_file(path: Path, data: bytes, *, force: bool) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("wb" if force else "xb") as file:
            file.write(data)
    except FileExistsError:
        raise Failure(f"{path} exists already. Give another name, or --force to replace it.") from None
