"""A web site on loopback that answers from a table. It also stands in for a proxy, and then forwards nothing."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from model_server import Raw


@dataclass
class Visit:
    method: str
    path: str
    headers: dict
    body: bytes


def page(body, kind="text/html", status=200, **headers):
    body = body.encode() if isinstance(body, str) else body
    return Raw(body, status, {"Content-Type": kind} | {name.replace("_", "-"): text for name, text in headers.items()})


def redirect(target):
    return page("moved", status=302, Location=target)


class Site(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.pages = {}  # of Raw, by path
        self.visits = []
        self.closing = threading.Event()
        self.address = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.address}"
        self.allowed = ["-c", f'web.allow_hosts=["{self.address}"]']
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, *_):
        pass  # clients hang up on purpose

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.visits.append(Visit(self.command, self.path, {k.lower(): v for k, v in self.headers.items()}, sent))
        raw = self.server.pages.get(self.path.split("?")[0], page("<p>No such page", status=404))
        body = json.dumps(raw.body).encode() if isinstance(raw.body, dict | list) else raw.body
        self.send_response(raw.status)
        for name, value in raw.headers.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "HEAD":
            return
        for piece in [body] if isinstance(body, bytes) else body:
            self.wfile.write(piece)

    do_POST = do_HEAD = do_GET

    def do_CONNECT(self):
        """The next request on this connection is answered as if the tunnel led here."""
        self.server.visits.append(Visit(self.command, self.path, {}, b""))
        self.send_response(200)
        self.end_headers()
        self.close_connection = False
