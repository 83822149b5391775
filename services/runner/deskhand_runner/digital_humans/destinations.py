"""Where a Digital Human's browser may go. No I/O."""

from dataclasses import dataclass

from deskhand_contracts.browser import Destinations
from deskhand_dhp.config import Config
from deskhand_dhp.policy import origin_of
from deskhand_dhp.spec import Spec
from deskhand_runner.db.tables import DigitalHumanRow


@dataclass(frozen=True)
class DestinationRules:
    row: DigitalHumanRow
    spec: Spec
    config: Config

    @property
    def login_origins(self) -> list[str]:
        return [*map(origin_of, self.logins), *self.row.sign_in.origins]

    def destinations(self, *, is_confined: bool = False) -> Destinations:
        """Confined, it keeps to the origins that are named, as it must once a page may hold a secret."""
        row, origins = self.row, self.spec.deskhand.under(self.row.policy).origins
        by_owner = [*row.allowed_origins, *row.sign_in.origins]
        named = [*self.login_origins, *map(origin_of, self._addresses_in_settings), *(origins or [])]
        only = origins if origins is not None else named if is_confined else None
        return Destinations(
            only=None if only is None else only + by_owner,
            named=named,
            named_by_owner=by_owner + (row.policy.origins or []),
        )

    @property
    def home(self) -> str | None:
        """The likeliest address to sign in at, or to try a script at."""
        return next(iter([*self.logins, *self._addresses_in_settings]), None)

    @property
    def logins(self) -> list[str]:
        signed_in = self.spec.deskhand.under(self.row.policy).signed_in
        return [login.url for login in self.spec.browser_login] + ([signed_in.url] if signed_in else [])

    @property
    def _addresses_in_settings(self) -> list[str]:
        values = (str(self.config.get(setting.key)) for setting in self.spec.config_schema if setting.type == "url")
        return [value for value in values if value.startswith("http")]
