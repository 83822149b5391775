"""The DESKHAND_* variables."""

import os
import secrets
import ssl
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, Field, FilePath, PositiveFloat, PositiveInt, PrivateAttr
from pydantic_settings import BaseSettings, SettingsConfigDict
from tzlocal import get_localzone_name

from deskhand_contracts.models import ApiKey, ContextTokens, ModelName
from deskhand_dhp.fields import WebAddress
from deskhand_dhp.policy import Origin


def _zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError("must name a time zone, such as Asia/Shanghai or Europe/Berlin") from None
    return name


def _database(url: str) -> str:
    scheme, _, rest = url.partition("://")
    if scheme in ("postgres", "postgresql", "postgresql+psycopg"):
        return f"postgresql+psycopg://{rest}"
    if scheme == "sqlite" and rest.strip("/") not in ("", ":memory:"):
        return url
    raise ValueError("must be postgresql://USER:PASSWORD@HOST/NAME or sqlite:///FILE")


def _proxy(url: str) -> str:
    if urlsplit(url).scheme != "http" or not urlsplit(url).port:
        raise ValueError("must be http://HOST:PORT, or http://USER:PASSWORD@HOST:PORT")
    return url


def _certificates(file: Path) -> Path:
    try:
        ssl.create_default_context(cafile=file)
    except ssl.SSLError:
        raise ValueError("must be a file of certificates in PEM form") from None
    return file


Days = Annotated[int, Field(ge=1, le=36_500)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="DESKHAND_", env_ignore_empty=True)

    data: Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())] = Path("~/.deskhand")
    database_url: Annotated[str, AfterValidator(_database)] | None = Field(None, repr=False)
    url: WebAddress = "http://127.0.0.1:8470"
    token: ApiKey | None = Field(None, repr=False)
    secret_key: ApiKey | None = Field(None, repr=False)
    service_key: ApiKey | None = Field(None, repr=False)
    timezone: Annotated[str, AfterValidator(_zone)] = Field(default_factory=lambda: get_localzone_name() or "UTC")
    log_level: Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)] = "info"

    model: ModelName | None = None
    model_base_url: WebAddress | None = None
    model_api_key: ApiKey | None = Field(None, repr=False)
    model_context_tokens: ContextTokens = 64_000
    max_runs: PositiveInt = 10
    deadline_minutes: PositiveFloat = Field(60, le=24 * 60)
    keep_transcripts_days: Days = 90
    keep_screenshots_days: Days = 30

    browser: str | None = None
    locale: str = Field("en-US", pattern=r"^[a-z]{2,3}(-[A-Za-z0-9]{2,8})*$")

    proxy: Annotated[WebAddress, AfterValidator(_proxy)] | None = Field(None, repr=False)
    no_proxy: str = "localhost,127.0.0.1,::1"
    ca_file: Annotated[FilePath, AfterValidator(_certificates)] | None = None

    public_url: Origin | None = None
    live_url: Origin | None = None
    hooks_url: Origin | None = None
    tls_cert: FilePath | None = None
    tls_key: FilePath | None = None
    trusted_proxies: str = "127.0.0.1,::1"

    store_auto_list: bool = False
    store_hosts: str = ""
    store_read_token: ApiKey | None = Field(None, repr=False)

    runner_url: WebAddress = "http://127.0.0.1:8480"
    browser_url: WebAddress = "http://127.0.0.1:8481"
    scheduler_url: WebAddress = "http://127.0.0.1:8482"
    registry_url: WebAddress = "http://127.0.0.1:8483"
    replica_url: WebAddress | None = None

    _listening_on: set[int] = PrivateAttr(default_factory=set)
    _bound_to: tuple[str, int] = PrivateAttr(("127.0.0.1", 0))

    @property
    def listening_on(self) -> set[int]:
        """The ports that this process serves. The launcher adds them, and no page may reach them."""
        return self._listening_on

    @property
    def bound_to(self) -> tuple[str, int]:
        """The address and port that this process serves its users at."""
        return self._bound_to

    @property
    def may_have_replicas(self) -> bool:
        return (self.database_url or "").startswith("postgresql")

    def bind_to(self, host: str, port: int) -> None:
        self._bound_to = host, port
        self._listening_on.add(port)

    def folder(self, *parts: str) -> Path:
        self.data.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder = self.data.joinpath(*parts)
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def database_for(self, service: str) -> str:
        return self.database_url or f"sqlite:///{self.folder() / service}.db"

    def key(self, name: Literal["token", "secret_key", "service_key"]) -> str:
        """The setting, or else a random value that is made once and kept in the data folder."""
        if given := getattr(self, name):
            return str(given)
        file = self.folder() / name
        if not file.exists():
            with tempfile.NamedTemporaryFile("w", dir=self.data) as draft:
                print(secrets.token_urlsafe(32), file=draft, flush=True)
                os.fsync(draft.fileno())
                # Of services that start together, the first to link wins, and all read its value.
                with suppress(FileExistsError):
                    os.link(draft.name, file)
        if not (value := file.read_text().strip()):
            raise OSError(f"{file} is empty; restore it, or delete it to have a new one made")
        return value
