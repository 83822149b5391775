"""A web site on loopback that records what it is sent. Tests give it its pages."""

import json
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


@dataclass
class Request:
    method: str
    target: str
    headers: object
    body: bytes

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def cookies(self):
        return {name: morsel.value for name, morsel in SimpleCookie(self.headers.get("Cookie", "")).items()}

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Reply:
    body: object = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Raw:
    """As a reply: send just these bytes, and then close the connection unless it `stays_open`."""

    data: bytes
    stays_open: bool = False


HANG_UP = object()
"""As a reply: close the connection without a word."""


class Site:
    def __init__(self, tls=None):
        self.pages = {"/": "<title>Home</title><h1>Home</h1>"}
        """Path → text, JSON, a Reply, or a function from the request to one of those."""
        self.requests = []
        self.closed = threading.Event()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.site = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True, do_handshake_on_connect=False)
        self.port = self._server.server_port
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def seen(self, path):
        return [request for request in self.requests if request.path == path]

    @property
    def writes(self):
        return [request for request in self.requests if request.method not in ("GET", "HEAD", "OPTIONS")]

    def hang(self, _):
        self.closed.wait()
        return HANG_UP

    def answer(self, request):
        page = self.pages.get(request.path, Reply("Not found", 404))
        return page(request) if callable(page) else page

    def close(self):
        self.closed.set()
        self._server.shutdown()
        self._server.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def process_request_thread(self, request, address):
        with suppress(OSError):  # A browser drops connections as it pleases.
            self.finish_request(request, address)
        self.shutdown_request(request)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, self.headers, body)
        self.server.site.requests.append(request)
        reply = self.server.site.answer(request)
        if reply is HANG_UP:
            self.close_connection = True
            return
        if isinstance(reply, Raw):
            self.wfile.write(reply.data)
            self.close_connection = not reply.stays_open
            return
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        if isinstance(reply.body, Iterator):
            self._stream(reply.body)
            return
        is_json = not isinstance(reply.body, str | bytes)
        data = json.dumps(reply.body) if is_json else reply.body
        data = data if isinstance(data, bytes) else data.encode()
        kind = "application/json" if is_json else "text/html; charset=utf-8"
        self.send_response(reply.status)
        for name, value in ({"Content-Type": kind, "Content-Length": len(data)} | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    def _stream(self, events):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Connection", "close")
        self.end_headers()
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    do_GET = do_HEAD = do_OPTIONS = do_POST = do_PUT = do_PATCH = do_DELETE = _serve

    def log_message(self, *_):
        pass
