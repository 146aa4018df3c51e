"""A stand-in for an OpenAI-compatible server, on loopback."""

import json
from collections import deque
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread


@dataclass(frozen=True)
class Response:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


HANG = Response(None)
"""Never answered. The server's `hung_up` is set once the client has gone."""


def completion(text, finish="stop", prompt_tokens=10, tokens=None, **message):
    """`tokens` holds, for each place, the likeliest tokens and their log probabilities, the chosen one first."""
    choice = {"message": {"role": "assistant", "content": text, **message}, "finish_reason": finish}
    if tokens:
        places = [[{"token": token, "logprob": logprob} for token, logprob in each.items()] for each in tokens]
        choice["logprobs"] = {"content": [rivals[0] | {"top_logprobs": rivals} for rivals in places]}
    return Response({"choices": [choice], "usage": {"prompt_tokens": prompt_tokens, "completion_tokens": 5}})


def refusal(status, message, **headers):
    return Response({"error": {"message": message}}, status, {k.replace("_", "-"): v for k, v in headers.items()})


def calling(*calls, content=None):
    """A reply whose calls, each a name and its arguments, the server has taken out of the text."""
    listed = [{"type": "function", "function": {"name": name, "arguments": arguments}} for name, arguments in calls]
    return completion(content, "tool_calls", tool_calls=listed)


@dataclass(frozen=True)
class Thinker:
    """Thinks for so many `words`, each a token, before it gives its `answer`. `place` is where the thinking shows."""

    answer: str
    words: int
    place: str = "reasoning"

    def __call__(self, request):
        room, whole = request["max_tokens"], self.answer.split()
        thought, said = ["so"] * min(room, self.words), whole[: max(0, room - self.words)]
        thinking, text = " ".join(thought), " ".join(said)
        tagged = f"{thinking}</think>{text}" if said else thinking
        message = {
            "hidden": {"text": text},
            "parts": {"text": [{"type": "thinking", "thinking": thinking}, {"type": "text", "text": text}]},
            "tags": {"text": f"<think>{tagged}"},
            "closing tag": {"text": tagged},
        }.get(self.place, {"text": text, self.place: thinking})
        response = completion(finish="stop" if said == whole else "length", **message)
        response.body["usage"]["completion_tokens"] = len(thought + said)
        if self.place == "hidden":
            response.body["usage"]["completion_tokens_details"] = {"reasoning_tokens": len(thought)}
        return response


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        page = self.server.pages.get(self.path)
        self._send(refusal(404, "There is no such page.") if page is None else Response(page))

    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.startswith("/api/"):
            self.do_GET()
            return
        server.requests.append(request)
        server.headers.append(self.headers)
        server.asked.set()
        answer = server.answers.popleft() if server.answers else refusal(418, "The script has no answer left.")
        answer = answer(request) if callable(answer) else answer
        if answer is HANG:
            with suppress(OSError):
                self.rfile.read(1)
            server.hung_up.set()
            return
        self._send(completion(answer) if isinstance(answer, str) else answer)

    def _send(self, response):
        body = response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode()
        self.send_response(response.status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(body),
            **response.headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextmanager
def stand_in_endpoint(*answers):
    """Serves at `url`, gives `answers` in order, and keeps the `requests` and their `headers`.

    An answer is a reply's text, a Response, or a function from the request's body to either. `pages` has the JSON
    of a server's own API, by its path.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.answers, server.requests, server.headers = deque(answers), [], []
        server.pages = {}
        server.asked, server.hung_up = Event(), Event()
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
