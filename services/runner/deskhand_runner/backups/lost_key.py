"""Puts the runner's data under a new secret key when the old one is lost. Only the secrets go."""

import json
import secrets

from sqlmodel import Session, col, delete, select

from deskhand_runner.backups.plain_settings import OwnSettings, PlainSettings
from deskhand_runner.db.queries import digital_humans
from deskhand_runner.db.tables import ChannelRow, DigitalHumanRow, HostRow, PreferenceRow, TeamRow, TriggerRow
from deskhand_runner.digital_humans import permissions
from deskhand_runner.digital_humans.triggers.queries import new_secret, subscriptions_of
from deskhand_runner.platform import web_search
from deskhand_runner.platform.models.choices import DEFAULT_MODEL, seal_choice
from deskhand_runner.teams.limits import change_limits
from deskhand_service.encryption import Vault

_NO_PLAIN_SETTINGS = "all settings, models and permissions, which this backup holds only under its key"


def drop_secrets(session: Session, vault: Vault, plain: PlainSettings | None, logins: list[str]) -> list[str]:
    """Returns what is lost, in words. `logins` are the profiles that the browser service has lost."""
    plain = plain or PlainSettings(left_out=[_NO_PLAIN_SETTINGS])
    everyone = session.exec(digital_humans().order_by(col(DigitalHumanRow.id))).all()
    for row in everyone:
        own = plain.digital_humans.get(row.id, OwnSettings())
        row.sealed_config = vault.seal(json.dumps(own.config))
        row.sealed_model = seal_choice(vault, own.model) if own.model else None
        permissions.keep(row, vault, own.permissions)
    _put_preferences(session, vault, plain)
    return [
        *(f"the login of {row.name}" for row in everyone if row.login_profile in logins),
        *plain.left_out,
        *_renew_hooks(session, vault),
        *_drop_channels(session),
        *_drop_credentials(session, vault),
    ]


def _put_preferences(session: Session, vault: Vault, plain: PlainSettings) -> None:
    session.exec(delete(PreferenceRow))
    if plain.model:
        session.add(PreferenceRow(name=DEFAULT_MODEL, sealed_value=seal_choice(vault, plain.model)))
    if plain.search:
        session.add(PreferenceRow(name=web_search.PREFERENCE, sealed_value=vault.seal(plain.search.model_dump_json())))
    if plain.team_limits:
        change_limits(session, vault, plain.team_limits)


def _renew_hooks(session: Session, vault: Vault) -> list[str]:
    lost = []
    for row in session.exec(select(TriggerRow).order_by(col(TriggerRow.id))).all():
        row.sealed_secret = new_secret(vault)
        target = session.get(DigitalHumanRow, row.target_id) or session.get_one(TeamRow, row.target_id)
        if row.type == "webhook" and not _has_the_packages_secret(row, target):
            lost.append(f"the secret of the hook {row.name} of {target.name}, which now has a new one")
    return lost


def _has_the_packages_secret(row: TriggerRow, target: DigitalHumanRow | TeamRow) -> bool:
    if isinstance(target, TeamRow) or not row.is_packaged or row.is_secret_chosen:
        return False
    return bool(subscriptions_of(target.spec)[row.name].source.config.secret)


def _drop_channels(session: Session) -> list[str]:
    """A channel's address is its secret."""
    names = session.exec(select(ChannelRow.name).order_by(col(ChannelRow.id))).all()
    session.exec(delete(ChannelRow))
    return [f"the channel {name}" for name in names]


def _drop_credentials(session: Session, vault: Vault) -> list[str]:
    """The host refuses the new one, and the team then shows that this computer is no longer in it."""
    hosts = session.exec(select(HostRow).order_by(col(HostRow.id))).all()
    for host in hosts:
        host.sealed_credential = vault.seal(secrets.token_hex(32))
    return [f"the credential for the team at {host.url}" for host in hosts if host.ended_at is None]
