"""A WebSocket server on loopback."""

import json
import threading

from websockets.sync.server import serve


class WebSocketServer:
    """It notes each message, which is JSON, and answers with how many it has heard."""

    def __init__(self):
        self.heard = []
        self._server = serve(self._serve, "127.0.0.1", 0)
        self.url = f"ws://127.0.0.1:{self._server.socket.getsockname()[1]}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def _serve(self, socket):
        for message in socket:
            self.heard.append(json.loads(message))
            socket.send(f"Heard {len(self.heard)}")

    def close(self):
        self._server.shutdown()
