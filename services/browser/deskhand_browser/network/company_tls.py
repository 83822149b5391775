"""Makes a company's own certificate authority count.

Chromium has no portable way to be handed one. So when one is set, the proxy checks each site's
certificate itself, and Chromium is shown a throwaway certificate and told not to check it.
"""

import asyncio
import socket
import ssl
import tempfile
from collections.abc import Callable
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from deskhand_browser.network.piping import pipe_both_ways
from deskhand_browser.network.site_tls import describe_failure, towards_sites
from deskhand_service.outbound import Streams

_TLS_HANDSHAKE = b"\x16"


class CompanyTls:
    def __init__(self, ca_file: Path) -> None:
        self._towards_sites = towards_sites(ca_file)
        self._towards_pages = _throwaway_server()

    async def relay(self, host: str, page: Streams, site: Streams, complain: Callable[[str], None]) -> None:
        first = await page[0].read(1)
        if first != _TLS_HANDSHAKE:
            site[1].write(first)
            await pipe_both_ways(page, site)
            return
        try:
            await site[1].start_tls(self._towards_sites, server_hostname=host)
        except OSError as error:
            complain(describe_failure(error))
            return
        # The first byte has been read, so the handshake goes through a pair of sockets that can take it back.
        near, far = socket.socketpair()
        encrypted = await asyncio.open_connection(sock=near)
        with closing(encrypted[1]):
            encrypted[1].write(first)
            await asyncio.gather(self._decrypt(far, site), _then_close(page, encrypted), return_exceptions=True)

    async def _decrypt(self, far: socket.socket, site: Streams) -> None:
        loop, reader = asyncio.get_running_loop(), asyncio.StreamReader()
        protocol = asyncio.StreamReaderProtocol(reader)
        transport, _ = await loop.connect_accepted_socket(lambda: protocol, far, ssl=self._towards_pages)
        await _then_close(site, (reader, asyncio.StreamWriter(transport, protocol, reader, loop)))


async def _then_close(one: Streams, other: Streams) -> None:
    with closing(other[1]):
        await pipe_both_ways(one, other)


def _throwaway_server() -> ssl.SSLContext:
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=Deskhand")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(365))
    pem = serialization.Encoding.PEM
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "server.pem")
        file.write_bytes(
            key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
            + builder.sign(key, hashes.SHA256()).public_bytes(pem)
        )
        context.load_cert_chain(file)
    return context
