"""Serves the `miniwob` package's pages on loopback as one site, with one episode at a time."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from threading import Event, Thread

_SCRIPT = Path(__file__).with_name("episode.js").read_text("utf-8")
_NUMBERS = count()


@dataclass
class Episode:
    kind: str
    seed: int
    number: int = field(default_factory=lambda: next(_NUMBERS))
    request: str = ""
    reward: float | None = None
    """The first that the page gave. Until then, loading the page again starts the same problem afresh."""
    begun: Event = field(default_factory=Event)

    @property
    def path(self) -> str:
        return f"/miniwob/{self.kind}.html"


class Site(ThreadingHTTPServer):
    episode: Episode | None = None

    def __init__(self, port: int) -> None:
        if (spec := find_spec("miniwob")) is None or spec.origin is None:
            raise SystemExit("The miniwob package is missing. Run scripts/check once, which installs it.")
        self.pages = Path(spec.origin).with_name("html")
        super().__init__(("127.0.0.1", port), _Handler)

    @property
    def address(self) -> str:
        return f"http://127.0.0.1:{self.server_port}/"


class _Handler(SimpleHTTPRequestHandler):
    server: Site

    def do_GET(self) -> None:
        episode = self.server.episode
        if self.path != "/" and not self.path.endswith(".html"):
            self.directory = str(self.server.pages)
            super().do_GET()
        elif episode is None or episode.reward is not None:
            self._reply(HTTPStatus.OK, "<!DOCTYPE html><body>The episode is over.")
        elif self.path == episode.path:
            page = (self.server.pages / episode.path[1:]).read_text("utf-8")
            facts = f'data-episode="{episode.number}" data-seed="{episode.seed}"'
            added = f'<script id="episode" {facts}>{_SCRIPT}</script>'
            self._reply(HTTPStatus.OK, page.replace("</body>", f"{added}</body>"))
        else:
            self._reply(HTTPStatus.FOUND, Location=episode.path)

    def do_POST(self) -> None:
        news, episode = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.server.episode
        if episode and self.path == f"/report/{episode.number}" and episode.reward is None:
            episode.request, episode.reward = news.get("request", episode.request), news.get("reward")
            episode.begun.set()
        self._reply(HTTPStatus.OK)

    def log_message(self, *_: object) -> None:
        pass

    def _reply(self, status: HTTPStatus, page: str = "", **more: str) -> None:
        self.send_response(status)
        for name, value in {"Content-Type": "text/html; charset=utf-8", "Cache-Control": "no-store", **more}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(page.encode())


@contextmanager
def serving_site(port: int = 0) -> Iterator[Site]:
    with Site(port) as site:
        Thread(target=site.serve_forever, daemon=True).start()
        try:
            yield site
        finally:
            site.shutdown()
