"""A stand-in for the model hub, on loopback."""

import hashlib
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self._describe()

    def do_GET(self):
        if (content := self._describe()) is not None:
            self.server.downloads.append(self.path)
            with suppress(OSError):
                self.wfile.write(content[: len(content) // 2])
                self.server.flowing.wait()
                self.wfile.write(content[len(content) // 2 :])

    def _describe(self):
        repo, _, rest = self.path[1:].partition("/resolve/")
        content = self.server.files.get(f"{repo}/{rest.partition('/')[2]}")
        self.send_response(404 if content is None else 200)
        self.send_header("Content-Length", str(len(content or b"")))
        self.send_header("X-Repo-Commit", "0" * 40)
        if content is None:
            self.send_header("X-Error-Code", "EntryNotFound")
        else:
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
        self.end_headers()
        return content

    def log_message(self, *arguments):
        pass


@contextmanager
def stand_in_hub(monkeypatch, folder):
    """Serves its `files`, by `owner/repo/file`, to every pull, and keeps the `downloads`.

    Downloads stall halfway while `flowing` is clear. The hub client's own files go into `folder`.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.files, server.downloads, server.flowing = {}, [], Event()
        server.flowing.set()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(folder))
        for name in ("HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_TOKEN"):
            monkeypatch.delenv(name, raising=False)
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.flowing.set()
            server.shutdown()
