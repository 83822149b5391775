"""bubblewrap, which keeps a process from Deskhand's data, its keys and its other processes."""

import os
import shutil
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from sqlalchemy import make_url

from deskhand_contracts.permissions import Folder
from deskhand_service.errors import Invalid
from deskhand_service.settings import Settings

SCRATCH_BYTES = 512 * 1024 * 1024

_PROGRAMS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
# The rest of /etc may hold a service's passwords, and Deskhand's own variables.
_OF_ETC = (
    *("alternatives", "ca-certificates", "crypto-policies", "group", "hosts", "ld.so.cache", "localtime"),
    *("nsswitch.conf", "passwd", "pki/ca-trust", "pki/tls/certs", "resolv.conf", "ssl/certs", "ssl/openssl.cnf"),
)


@cache
def has_sandbox() -> bool:
    """It may be installed, and yet be refused its namespaces, as in most containers."""
    probe = [*_bubblewrap(), "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"]
    try:
        return subprocess.run(probe, capture_output=True, timeout=20).returncode == 0
    except (OSError, subprocess.TimeoutExpired):
        return False


def for_the_shell(settings: Settings, workspace: Path, folders: Iterable[Folder], *, network: bool) -> list[str]:
    """bubblewrap and its options. It sees the system's programs, the workspace and the folders, and no more."""
    arguments = [*_bubblewrap(), "--unshare-all", *(["--share-net"] if network else [])]
    for path in (*_PROGRAMS, *(f"/etc/{name}" for name in _OF_ETC)):
        arguments += ["--ro-bind-try", path, path]
    arguments += ["--proc", "/proc", "--dev", "/dev", "--size", str(SCRATCH_BYTES), "--tmpfs", "/tmp"]
    private = [Path("/usr/local/etc"), *_private(settings)]
    arguments += _hiding(path for path in private if any(map(path.is_relative_to, _PROGRAMS)))
    for folder in sorted(folders, key=lambda folder: folder.path):
        # A command may have put a link where a folder inside a writable one was.
        if str(Path(folder.path).resolve()) == folder.path:
            arguments += ["--bind-try" if folder.writable else "--ro-bind-try", folder.path, folder.path]
    (skills := workspace / ".claude").mkdir(exist_ok=True)
    arguments += ["--bind", str(workspace), str(workspace), "--ro-bind", str(skills), str(skills)]
    return [*arguments, "--chdir", str(workspace)]


@contextmanager
def handing_over(variables: Mapping[str, str]) -> Iterator[int]:
    """A file for `--args`. In bubblewrap's own environment, LD_PRELOAD would act outside the sandbox."""
    with os.fdopen(os.memfd_create("variables"), "w+b") as file:
        file.write("".join(f"--setenv\0{name}\0{value}\0" for name, value in variables.items()).encode())
        file.seek(0)
        yield file.fileno()


def for_a_server(settings: Settings, workspace: Path) -> list[str]:
    """An MCP server needs its own runtime, home and network. It sees all that Deskhand's user does, but Deskhand."""
    arguments = [*_bubblewrap(), "--unshare-pid", "--dev-bind", "/", "/", "--proc", "/proc"]
    return [*arguments, *_hiding(_private(settings)), "--bind", str(workspace), str(workspace), "--"]


def checked_folder(settings: Settings, folder: Folder) -> Folder:
    try:
        given = Path(folder.path).expanduser()
        path = given.resolve()
        is_a_folder = given.is_absolute() and path.is_dir()
    except (OSError, RuntimeError):
        is_a_folder = False
    if not is_a_folder:
        advice = "" if folder.path.startswith("/") else " Give its whole path."
        raise Invalid(f"{folder.path} is not a folder on the server.{advice}")
    closed = [*_private(settings), Path("/proc"), Path("/sys"), Path("/dev")]
    if any(path.is_relative_to(other) or other.is_relative_to(path) for other in closed):
        raise Invalid(f"{path} would show Deskhand's own data or keys. Choose another folder, or a narrower one.")
    return Folder(path=str(path), writable=folder.writable)


def _bubblewrap() -> list[str]:
    return [shutil.which("bwrap") or "bwrap", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]


def _private(settings: Settings) -> list[Path]:
    url = make_url(settings.database_for("runner"))
    database = [f"{url.database}{suffix}" for suffix in ("", "-wal", "-shm")] if url.drivername == "sqlite" else []
    files = [Path(name).resolve() for name in (*database, settings.tls_key) if name]
    return [settings.data, *(file for file in files if not file.is_relative_to(settings.data))]


def _hiding(paths: Iterable[Path]) -> list[str]:
    covers = (["--tmpfs", str(p)] if p.is_dir() else ["--ro-bind", "/dev/null", str(p)] for p in paths if p.exists())
    return [argument for cover in covers for argument in cover]
