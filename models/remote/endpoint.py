"""A ChatModel behind an OpenAI-compatible server."""

import asyncio
import json
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, wait
from dataclasses import replace
from importlib.resources import files
from statistics import fmean
from threading import Event, Thread
from typing import TYPE_CHECKING

from sideclaw.models.chat import Abilities, Caller, Choice, Message, Reply, Usage
from sideclaw.models.child import POLL_SECONDS
from sideclaw.models.errors import Code, ModelError
from sideclaw.models.jobs import cancelled
from sideclaw.models.lettering import choice_from, lettered
from sideclaw.models.remote.replies import json_in, letter_in, letter_scores, without_thoughts
from sideclaw.models.remote.wire import Ask, Candidate, Completion
from sideclaw.models.specs import EndpointSpec

if TYPE_CHECKING:
    from sideclaw.models.remote.transport import Transport

_ATTEMPTS = 3
_ROOM_TO_THINK = 2048
_CHOICE_TOKENS = 16
_ALTERNATIVES = 20
_BYTES_A_TOKEN = 4


class EndpointModel:
    def __init__(self, spec: EndpointSpec, deadline_seconds: float = 120) -> None:
        """The deadline covers a whole call, retries included."""
        self._spec = spec
        self._deadline_seconds = deadline_seconds
        self._transport: Transport | None = None

    @property
    def name(self) -> str:
        return self._spec.model

    @property
    def abilities(self) -> Abilities:
        return Abilities(local=False, vision=self._spec.vision, context=self._spec.context)

    def complete(
        self,
        messages: Sequence[Message],
        caller: Caller,
        *,
        max_tokens: int = 128,
        schema: Mapping[str, object] | None = None,
    ) -> Reply:
        asked, start = _split_prefill(messages)
        # Both are said in words: few servers continue an assistant's message, and some ignore a schema silently.
        if schema is not None:
            asked = _adding(asked, "schema.txt", schema=json.dumps(dict(schema)))
        elif start:
            asked = _adding(asked, "prefill.txt", start=start)

        def read(text: str) -> str | None:
            text = text.removeprefix(start.strip())
            if schema is not None:
                return json_in(text, schema)
            return text.lstrip() if start.endswith(" ") else text

        ask = Ask(asked, max_tokens, None if schema is None else dict(schema))
        text, candidate, usage = self._insist(ask, read, caller)
        logprobs = [token.logprob for token in candidate.tokens]
        return Reply(text, usage, fmean(logprobs) if logprobs else None)

    def choose(self, messages: Sequence[Message], options: Sequence[str], caller: Caller) -> Choice:
        asked, letters = lettered(_split_prefill(messages)[0], options)
        ask = Ask(asked, _CHOICE_TOKENS, alternatives=_ALTERNATIVES)
        letter, candidate, usage = self._insist(ask, lambda text: letter_in(text, letters), caller)
        index, scores = letters.index(letter), letter_scores(candidate.tokens, letters)
        if scores is None or scores[index] < max(scores):
            return Choice(index, usage)
        return replace(choice_from(scores, usage), index=index)

    def _insist(self, ask: Ask, read: Callable[[str], str | None], caller: Caller) -> tuple[str, Candidate, Usage]:
        """Ask until `read` finds an answer in the reply."""
        estimate = self._admit(ask)
        deadline, usage, attempt = time.monotonic() + self._deadline_seconds, Usage(), ask
        for _ in range(_ATTEMPTS):
            completion = self._send(attempt, caller, deadline)
            usage += Usage(host_calls=1, tokens=completion.total_tokens, frames_sent=ask.pictures)
            candidate = self._accept(completion)
            if answer := read(without_thoughts(candidate.message.content or "").strip()):
                return answer, candidate, usage
            # The same question would get the same greedy reply.
            attempt = replace(attempt, messages=_adding(ask.messages, "again.txt"))
            if candidate.finish_reason == "length":
                room = min(_ROOM_TO_THINK, (self._spec.context - estimate) // 2)
                attempt = replace(attempt, max_tokens=ask.max_tokens + room)
        message = f"{self.name} gave no usable reply in {_ATTEMPTS} tries. Try again, or use a stronger model."
        raise ModelError(Code.BAD_REPLY, message)

    def _admit(self, ask: Ask) -> int:
        """Refuse what should not be sent, and estimate the tokens of the rest."""
        if ask.pictures and not self._spec.vision:
            raise ModelError(Code.MODEL_REFUSED, f"{self.name} is not set up to see. Set `vision` if it can.")
        estimate = sum(len(message.text.encode(errors="replace")) for message in ask.messages) // _BYTES_A_TOKEN
        if estimate > self._spec.context:
            raise self._overflow()
        return estimate

    def _accept(self, completion: Completion) -> Candidate:
        # A prompt that fills the context exactly was cut to fit, as Ollama does without a word.
        if self._spec.context - 1 <= completion.prompt_tokens <= self._spec.context:
            raise self._overflow()
        candidate = completion.choices[0]
        if candidate.message.refusal or candidate.finish_reason == "content_filter":
            raise ModelError(Code.MODEL_REFUSED, f"{self.name} declined to answer. Reword it, or use another model.")
        return candidate

    def _overflow(self) -> ModelError:
        message = f"The prompt exceeds {self.name}'s {self._spec.context} tokens. Send less, or raise `context`."
        return ModelError(Code.CONTEXT_OVERFLOW, message)

    def _send(self, ask: Ask, caller: Caller, deadline: float) -> Completion:
        """In a thread, so that neither a slow import nor a name look-up can hold up a cancel."""
        result: Future[Completion] = Future()
        abandoned = Event()

        def work() -> None:
            try:
                result.set_result(asyncio.run(self._exchange(ask, abandoned)))
            except BaseException as error:
                result.set_exception(error)

        if caller.cancel.is_set():
            raise cancelled()
        Thread(target=work, name="endpoint", daemon=True).start()
        try:
            while not wait([result], POLL_SECONDS).done:
                if caller.cancel.is_set():
                    raise cancelled()
                if time.monotonic() > deadline:
                    message = f"{self.name} did not answer in {self._deadline_seconds:g} s. Check its server."
                    raise ModelError(Code.MODEL_UNREACHABLE, message)
        finally:
            abandoned.set()
        return result.result()

    async def _exchange(self, ask: Ask, abandoned: Event) -> Completion:
        from sideclaw.models.remote.transport import Transport

        self._transport = self._transport or Transport(self._spec)
        sending = asyncio.create_task(self._transport.send(ask))
        while not sending.done() and not abandoned.is_set():
            await asyncio.wait([sending], timeout=POLL_SECONDS)
        sending.cancel()  # Closing the connection tells the server to stop working.
        return await sending


def _split_prefill(messages: Sequence[Message]) -> tuple[tuple[Message, ...], str]:
    prefilled = bool(messages) and messages[-1].role == "assistant"
    asked = tuple(messages[:-1] if prefilled else messages)
    if not asked:
        raise ModelError(Code.BAD_INPUT, "There is nothing to answer. Give at least one message.")
    return asked, messages[-1].text if prefilled else ""


def _adding(messages: tuple[Message, ...], prompt: str, **values: str) -> tuple[Message, ...]:
    instruction = files("sideclaw.models.remote").joinpath(prompt).read_text().strip().format(**values)
    return *messages[:-1], replace(messages[-1], text=f"{messages[-1].text}\n\n{instruction}")
