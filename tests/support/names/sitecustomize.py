"""Gives a process the names of a deployment's services, as Docker's resolver would."""

import json
import os
import socket

_NAMES, _look_up = json.loads(os.environ["SERVICE_ADDRESSES"]), socket.getaddrinfo


def _getaddrinfo(host, *rest, **options):
    addresses = _NAMES.get(host.decode() if isinstance(host, bytes) else host, [host])
    return [found for address in addresses for found in _look_up(address, *rest, **options)]


socket.getaddrinfo = _getaddrinfo
