"""From where Deskhand can be reached: this machine alone, unless remote access is on."""

import socket
from ipaddress import ip_address
from urllib.parse import urlsplit

import ifaddr
from starlette.requests import HTTPConnection

from deskhand_dhp.policy import origin_of
from deskhand_service.settings import Settings

_VIRTUAL_ADAPTERS = ("docker", "br-", "veth", "virbr", "vmnet", "vbox", "bridge")
_HOW_TO_TURN_ON = "Start it with --host 0.0.0.0 or, behind a proxy, with DESKHAND_PUBLIC_URL."


def is_loopback(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def address_of_caller(request: HTTPConnection) -> str:
    """Behind a trusted proxy, it is the one that the proxy names."""
    return request.client.host[:100] if request.client else ""


def web_address(host: str, port: int, *, tls: bool = False) -> str:
    return f"{'https' if tls else 'http'}://{f'[{host}]' if ':' in host else host}:{port}"


def is_remote(settings: Settings) -> bool:
    return settings.public_url is not None or not is_loopback(settings.bound_to[0])


def remote_url(settings: Settings) -> str | None:
    """Where another device finds this server. None while remote access is off."""
    if settings.public_url or not is_remote(settings):
        return settings.public_url
    return address_for_others(*settings.bound_to, tls=settings.tls_cert is not None)


def address_for_others(host: str, port: int, *, tls: bool = False) -> str:
    """Of a listener, which may be on all of this machine's addresses."""
    return web_address(_own_address() if ip_address(host).is_unspecified else host, port, tls=tls)


def objection(settings: Settings, request: HTTPConnection, *, check_origin: bool = True) -> str | None:
    """Why this request may not come in. The Host check stops DNS rebinding, and the Origin check other sites."""
    try:
        own = origin_of(f"{request.scope['scheme'].replace('ws', 'http')}://{request.headers.get('Host', '')}")
    except ValueError:
        return "The Host header names no host."
    host = urlsplit(own).hostname or ""
    if not is_remote(settings):
        if not (is_loopback(host) and is_loopback(address_of_caller(request))):
            return f"Remote access is off, so Deskhand answers only this machine, at localhost. {_HOW_TO_TURN_ON}"
    elif not _is_known(host, settings):
        return "Deskhand does not know itself by this name. Set DESKHAND_PUBLIC_URL to the address that you use."
    if check_origin and request.headers.get("Origin") not in (None, own, settings.public_url or own):
        return "This request came from another site. Behind a proxy, set DESKHAND_PUBLIC_URL."
    return None


def _is_known(host: str, settings: Settings) -> bool:
    """An address in figures cannot be rebound, so any will do."""
    try:
        ip_address(host)
    except ValueError:
        machine = socket.gethostname().lower()
        urls = (settings.public_url, settings.live_url, settings.hooks_url, settings.url)
        named = (urlsplit(url).hostname for url in urls if url)
        return host in ("localhost", machine, f"{machine}.local", *named)
    return True


def _own_address() -> str:
    adapters = sorted(ifaddr.get_adapters(), key=lambda adapter: adapter.nice_name.startswith(_VIRTUAL_ADAPTERS))
    addresses = (ip_address(found.ip) for adapter in adapters for found in adapter.ips if isinstance(found.ip, str))
    return next((str(a) for a in addresses if not (a.is_loopback or a.is_link_local)), socket.gethostname())


def own_url(settings: Settings) -> str:
    """For links that are sent elsewhere."""
    return remote_url(settings) or web_address(*settings.bound_to, tls=settings.tls_cert is not None)
