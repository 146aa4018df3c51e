"""One chat completion over HTTP, with the server's failures put into our words."""

import asyncio
import base64
import io
import logging
import re
import ssl
from typing import Any
from urllib.parse import urlsplit

import openai
from pydantic import ValidationError

from sideclaw.models.chat import Message
from sideclaw.models.errors import Code, ModelError
from sideclaw.models.pictures import decode
from sideclaw.models.remote.wire import Ask, Candidate, Completion, Said
from sideclaw.models.specs import EndpointSpec

log = logging.getLogger(__name__)

_LONGEST_EDGE = 2560
"""A phone's screenshot passes unchanged; a camera's full frame can exhaust a server's memory."""
_CONNECT_SECONDS = 10
_PAUSES = (0.5, 2.0)
_LONGEST_PAUSE = 30
_BUSY = (408, 429, 500, 502, 503, 504, 529)
_OVERFLOW = re.compile(r"context[ _](length|size|window)|maximum context|prompt is too long|too many tokens", re.I)
_BLIND = re.compile(r"multimodal|mmproj|(image|vision)[^.]{0,40}support|not support[^.]{0,20}(image|vision)", re.I)
_OUT_OF_ROOM = re.compile("output limit was reached")
"""A reasoning model at OpenAI that has spent its tokens on thinking fails, where others give an empty reply."""
_QUOTED_CHARACTERS = 200
_TELLING_RUN = 6
"""A word that has this many of a secret's characters in a row gives a part of it away."""
_OPTIONAL = {
    "logprobs": re.compile("logprobs", re.I),
    "response_format": re.compile("response_format|json_schema|json_object"),
    "temperature": re.compile("temperature"),
    "max_tokens": re.compile("max_completion_tokens"),
}
"""Parameters that can be done without, and how a server that refuses one says so."""


class _RejectionError(Exception):
    def __init__(self, status: int, body: str, retry_after: str = "") -> None:
        self.status, self.body, self.retry_after = status, body, retry_after


class Transport:
    def __init__(self, spec: EndpointSpec) -> None:
        self._spec = spec
        self._refused: set[str] = set()
        self._trust = ssl.create_default_context()
        """Made once: reading the system's certificates costs more than the rest of a call."""
        try:
            url = urlsplit(spec.url)
            valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
        except ValueError:
            valid = False
        if not valid:
            raise ModelError(
                Code.BAD_INPUT, f"The URL of {spec.model} is not valid. Write it like http://HOST:8080/v1."
            )
        self._where = f"{spec.model} at {url.netloc.rpartition('@')[2]}"
        self._key = (spec.api_key or "").strip()
        self._secrets = [secret for secret in (self._key, url.password) if secret]

    async def send(self, ask: Ask) -> Completion:
        messages = [_message(message) for message in ask.messages]
        pauses = iter(_PAUSES)
        async with self._client() as client:
            while True:
                parameters = self._parameters(ask)
                try:
                    return await self._post(client, ask, {"messages": messages, **parameters})
                except _RejectionError as rejection:
                    if limit := self._limit(rejection, ask):
                        raise limit from None
                    if rejection.status == 400 and _OUT_OF_ROOM.search(rejection.body):
                        return Completion(choices=[Candidate(message=Said(), finish_reason="length")])
                    if refused := _refused_parameters(rejection) & parameters.keys():
                        self._refused |= refused
                    elif rejection.status in _BUSY and (pause := next(pauses, None)):
                        asked = rejection.retry_after
                        await asyncio.sleep(min(int(asked), _LONGEST_PAUSE) if asked.isdecimal() else pause)
                    else:
                        raise self._error(rejection) from None

    def _client(self) -> openai.AsyncOpenAI:
        # Left unsaid, these come from OPENAI_* variables, which are not meant for this server.
        unsent = {"OpenAI-Organization": openai.omit, "OpenAI-Project": openai.omit}
        return openai.AsyncOpenAI(
            base_url=self._spec.url,
            api_key=self._key or "none",
            default_headers=unsent,  # type: ignore[arg-type]
            max_retries=0,
            timeout=openai.Timeout(None, connect=_CONNECT_SECONDS),
            http_client=openai.DefaultAsyncHttpxClient(follow_redirects=False, verify=self._trust),
        )

    def _parameters(self, ask: Ask) -> dict[str, Any]:
        limit = "max_completion_tokens" if "max_tokens" in self._refused else "max_tokens"
        wanted: dict[str, Any] = {"model": self._spec.model, limit: ask.max_tokens, "temperature": 0, "logprobs": True}
        if ask.alternatives and "logprobs" not in self._refused:
            wanted["top_logprobs"] = ask.alternatives
        if ask.schema is not None:
            wanted["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": ask.schema}}
        return {name: value for name, value in wanted.items() if name not in self._refused}

    async def _post(self, client: openai.AsyncOpenAI, ask: Ask, body: dict[str, Any]) -> Completion:
        characters = sum(len(message.text) for message in ask.messages)
        log.info("Sending %d characters and %d pictures to %s", characters, ask.pictures, self._where)
        try:
            response = await client.chat.completions.with_raw_response.create(**body)
        except openai.APIStatusError as error:
            answer = error.response
            raise _RejectionError(answer.status_code, answer.text, answer.headers.get("retry-after", "")) from None
        except (openai.APIConnectionError, UnicodeError):
            message = f"Cannot reach {self._where}. Check that the server is running, and its URL and key."
            raise ModelError(Code.MODEL_UNREACHABLE, message) from None
        text = response.http_response.text
        try:
            return Completion.model_validate_json(text)
        except ValidationError:
            if '"error"' in text:  # Some servers and proxies fail with status 200.
                raise _RejectionError(response.status_code, text) from None
            message = f"{self._where} did not answer with a chat completion. Check the URL; it usually ends in /v1."
            raise ModelError(Code.BAD_REPLY, message) from None

    def _limit(self, rejection: _RejectionError, ask: Ask) -> ModelError | None:
        """What the model cannot do, however often it is asked. Servers give these any status."""
        if rejection.status == 413 or (rejection.status != 429 and _OVERFLOW.search(rejection.body)):
            message = f"The prompt is too long for {self._where}. Send less, or give it a larger context."
            return ModelError(Code.CONTEXT_OVERFLOW, message)
        if ask.pictures and _BLIND.search(rejection.body):
            return ModelError(Code.MODEL_REFUSED, f"{self._where} cannot see. Serve a vision model, with its mmproj.")
        return None

    def _error(self, rejection: _RejectionError) -> ModelError:
        if rejection.status in (401, 403):  # Their bodies quote parts of the key.
            return ModelError(Code.MODEL_REFUSED, f"{self._where} refused the key (HTTP {rejection.status}). Check it.")
        cause = f"{self._where} answered HTTP {rejection.status} ({_redacted(rejection.body, self._secrets)})."
        if rejection.status in _BUSY:
            return ModelError(Code.MODEL_UNREACHABLE, f"{cause} Try again later.")
        return ModelError(Code.MODEL_REFUSED, f"{cause} Check the URL and the model's name.")


def _redacted(body: str, secrets: list[str]) -> str:
    """The start of `body` on one line. Servers quote a key whole, escaped or shortened."""
    runs = {
        secret[at : at + _TELLING_RUN] for secret in secrets for at in range(max(1, len(secret) - _TELLING_RUN + 1))
    }
    words = body.split(maxsplit=_QUOTED_CHARACTERS)[:_QUOTED_CHARACTERS]
    return " ".join("***" if any(run in word for run in runs) else word for word in words)[:_QUOTED_CHARACTERS]


def _refused_parameters(rejection: _RejectionError) -> set[str]:
    # OpenAI refuses logprobs from its reasoning models with 403, as if the key were wrong.
    if rejection.status not in (400, 403, 422, 500):
        return set()
    return {name for name, complaint in _OPTIONAL.items() if complaint.search(rejection.body)}


def _message(message: Message) -> dict[str, Any]:
    text = message.text.encode(errors="replace").decode()
    urls = (_data_url(picture, message.exact) for picture in message.images)
    pictures = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
    return {"role": message.role, "content": [*pictures, {"type": "text", "text": text}] if pictures else text}


def _data_url(picture: bytes, exact: bool) -> str:
    image = decode(picture)
    if max(image.size) > _LONGEST_EDGE and not exact:
        image.thumbnail((_LONGEST_EDGE, _LONGEST_EDGE))
        image.save(smaller := io.BytesIO(), "JPEG", quality=90)
        picture = smaller.getvalue()
    kind = "png" if picture.startswith(b"\x89PNG") else "jpeg"
    return f"data:image/{kind};base64,{base64.b64encode(picture).decode()}"
