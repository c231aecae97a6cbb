"""One HTTP server on loopback that plays every service, in the shapes of their real replies."""

import json
import re
import sys
import threading
import time
from collections import defaultdict, deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.fakes import replies

SERVICES = ("openbd", "ndl", "openlibrary", "google", "google_books", "serper", "tavily", "searxng")
WHICH_RECORDS = "Which records is the question about?"


def every_record(request):
    """Choose each record that the conversation shows, as JSON or as a line."""
    text = "\n".join(turn["content"] for turn in request.get("messages", ())) or request["prompt"]
    return ", ".join(dict.fromkeys(re.findall(r'(?:"isbn":"|; ISBN )(\d{13})', text))) or "none"


@dataclass
class Seen:
    method: str
    path: str
    query: dict
    headers: dict
    body: dict
    target: str = ""  # This is the path and the query, as they were sent.
    data: str = ""
    at: float = field(default_factory=time.monotonic)


@dataclass
class Raw:
    """A reply given as is. Status 0 drops the connection."""

    status: int = 200
    body: object = ""
    headers: dict = field(default_factory=dict)
    delay: float = 0


class World(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.books = {"openbd": {}, "ndl": {}, "openlibrary": {}, "google_books": {}}  # by ISBN
        self.pages = lambda query: []  # Each is a title, a snippet and perhaps an address.
        self.model = lambda request: "Final Answer: nothing was scripted"
        self.closing = every_record  # It replies to "Which records is the question about?"
        self.seen = defaultdict(list)
        self.next = defaultdict(deque)  # Raw replies to give first
        self.always = {}
        self.latency = defaultdict(float)
        self.stream_ended = threading.Event()
        self.chunks_sent = 0
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def environment(self):
        urls = {f"REACT_AGENT_{name.upper()}_URL": f"{self.url}/{name}" for name in SERVICES}
        return urls | {"OPENAI_BASE_URL": f"{self.url}/model/v1"}

    def script(self, *turns):
        """The model gives these replies in turn, and then the last one for ever."""
        remaining = deque(turns)
        self.model = lambda request: remaining.popleft() if len(remaining) > 1 else remaining[0]

    def close(self):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # clients hang up on purpose
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        world, url = self.server, urlsplit(self.path)
        service = url.path.split("/")[1]
        data = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        body = json.loads(data) if data.startswith("{") else dict(parse_qsl(data))
        query = dict(parse_qsl(url.query))
        seen = Seen(self.command, url.path, query, self.headers, body, self.path, data)
        if service == "model" and WHICH_RECORDS in json.dumps(body.get("messages", [body])[-1:]):
            world.seen["closing"].append(seen)
            reply = world.closing(body)
            return self._send(
                reply if isinstance(reply, Raw) else Raw(body=replies.model(seen, reply))
            )
        world.seen[service].append(seen)
        time.sleep(world.latency[service])
        reply = world.next[service].popleft() if world.next[service] else world.always.get(service)
        if not reply and service == "model":
            reply = world.model(body)
            if body.get("stream") and isinstance(reply, str):
                return self._stream(reply)
            reply = reply if isinstance(reply, Raw) else Raw(body=replies.model(seen, reply))
        if callable(reply):
            reply = reply(seen)
        if not reply:
            body = getattr(replies, service)(seen, world)
            reply = Raw(*body) if isinstance(body, tuple) else Raw(body=body)
        return self._send(reply)

    do_HEAD = do_POST = do_PATCH = do_DELETE = do_GET

    def _send(self, reply):
        time.sleep(reply.delay)
        if not reply.status:
            self.close_connection = True
            return
        body = reply.body if isinstance(reply.body, str | bytes) else json.dumps(reply.body)
        data = body.encode() if isinstance(body, str) else body
        self.send_response(reply.status)
        headers = {"Content-Type": "application/json", "Content-Length": len(data), **reply.headers}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    def _stream(self, text):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Connection", "close")
        self.end_headers()
        try:
            for start in range(0, len(text), 7):
                self.wfile.write(replies.chunk(text[start : start + 7]))
                self.server.chunks_sent += 1
                time.sleep(0.002)
            self.wfile.write(replies.chunk("", "stop"))
            self.wfile.write(b"data: [DONE]\n\n")
        finally:
            self.server.stream_ended.set()
