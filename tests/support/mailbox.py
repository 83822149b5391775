"""An SMTP server on loopback."""

from email import message_from_bytes, policy

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.support.processes import free_port
from tests.support.waiting import eventually

PASSWORD = "p@ss w/#%41+&d"


class Mailbox:
    def __init__(self):
        self.mail = []
        self._server = Controller(
            self,
            hostname="127.0.0.1",
            port=free_port(),
            ready_timeout=60,
            authenticator=self._admit,
            auth_require_tls=False,
        )
        self._server.start()
        self.address = f"mailto://127.0.0.1:{self._server.port}?from=deskhand@example.com&to=owner@example.com"

    def _admit(self, _server, _session, _envelope, _mechanism, login):
        return AuthResult(success=login.password == PASSWORD.encode(), handled=False)

    async def handle_DATA(self, _server, _session, envelope):
        self.mail.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"

    def wait_for(self, count):
        eventually(lambda: len(self.mail) >= count)
        return self.mail[count - 1]

    def close(self):
        self._server.stop()
