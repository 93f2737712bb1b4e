"""A model on loopback that answers at once, for measuring what an agent itself costs."""

import json
import ssl
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Call = tuple[str, dict[str, Any]]
# From a request's body and its X-Adze-Purpose, a call to make or the final words. Chat Completions also takes a list.
Reply = Call | list[Call] | str
Script = Callable[[bytes, str], Reply]


@dataclass
class Exchange:
    arrived: float
    answered: float
    size: int
    purpose: str


def chat_events(reply: Reply, call_id: str) -> list[dict[str, Any]]:
    delta: dict[str, Any] = {"role": "assistant", "content": reply}
    if not isinstance(reply, str):
        calls = reply if isinstance(reply, list) else [reply]
        functions = enumerate({"name": name, "arguments": json.dumps(given)} for name, given in calls)
        delta = {
            "tool_calls": [
                {"index": n, "id": f"{call_id}{n}", "type": "function", "function": it} for n, it in functions
            ]
        }
    finish = "stop" if isinstance(reply, str) else "tool_calls"
    return [{"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}]


def responses_events(reply: Reply, call_id: str) -> list[dict[str, Any]]:
    item: dict[str, Any] = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply}]}
    if isinstance(reply, tuple):
        item = {"type": "function_call", "call_id": call_id, "name": reply[0], "arguments": json.dumps(reply[1])}
    return [
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": {"id": "r" + call_id, "output": [item]}},
    ]


@contextmanager
def serving(script: Script, tls: ssl.SSLContext | None = None) -> Iterator[tuple[str, list[Exchange]]]:
    """Gives the base URL, and a list that grows with each exchange."""
    exchanges: list[Exchange] = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def log_message(self, *_: object) -> None:
            pass

        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"]))
            arrived, purpose = time.perf_counter(), self.headers.get("X-Adze-Purpose", "turn")
            write = responses_events if self.path.endswith("/responses") else chat_events
            events = write(script(body, purpose), f"call_{time.time_ns():x}")
            text = "".join(f"data: {json.dumps(event)}\n\n" for event in events) + "data: [DONE]\n\n"
            head = f"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nContent-Length: {len(text)}\r\n\r\n"
            exchanges.append(Exchange(arrived, time.perf_counter(), len(body), purpose))
            self.wfile.write((head + text).encode())

    class Server(ThreadingHTTPServer):
        def handle_error(self, *_: object) -> None:
            """An agent that ends hangs up on its question for the list of models."""

    with Server(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}/v1", exchanges
        finally:
            server.shutdown()
