"""A webhook receiver on loopback, and the Python examples of the API's manual."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


def example_with(words):
    manual = (Path(__file__).parents[2] / "docs" / "api.md").read_text()
    [found] = [code for code in re.findall(r"```python\n(.*?)```", manual, re.DOTALL) if words in code]
    return found


def is_genuine(*arguments):
    names = {}
    exec(example_with("def is_genuine"), names)
    return names["is_genuine"](*arguments)


class Receiver(ThreadingHTTPServer):
    """Answers with `status`, or while `drips` is set with a reply that never ends."""

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.status, self.drips, self.received, self.closing = 204, False, [], threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        pass  # the sender hangs up on purpose

    def messages(self, kind=None):
        found = [json.loads(body) for _, _, body in self.received]
        return [message for message in found if kind in (None, message["type"])]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        server.received.append(
            (self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"])))
        )
        while server.drips and not server.closing.wait(0.05):
            self.wfile.write(b"H")
        self.send_response(server.status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *arguments):
        pass
