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


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        server.requests.append(request := json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        server.headers.append(self.headers)
        server.asked.set()
        answer = server.answers.popleft() if server.answers else refusal(418, "The script has no answer left.")
        answer = answer(request) if callable(answer) else answer
        if answer is HANG:
            with suppress(OSError):
                self.rfile.read(1)
            server.hung_up.set()
            return
        response = completion(answer) if isinstance(answer, str) else answer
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

    An answer is a reply's text, a Response, or a function from the request's body to either.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.answers, server.requests, server.headers = deque(answers), [], []
        server.asked, server.hung_up = Event(), Event()
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
