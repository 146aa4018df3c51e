"""The questions of meaning that a run puts to the models on this machine."""

import math
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any, TypeVar

from sideclaw.daemon.skills.prompting import quoted
from sideclaw.models.arrays import np
from sideclaw.models.chat import Abilities, Caller, ChatModel, Choice, Expect, Message, Reply, Usage
from sideclaw.models.errors import Code, ModelError
from sideclaw.models.text import Embedder, Vectors

Answer = TypeVar("Answer", Reply, Choice)

YES_OR_NO = ("yes", "no")
_NO_ANSWER = (Code.BAD_REPLY, Code.CONTEXT_OVERFLOW)
_ALIKE_FLOOR, _OTHER_NAME_FLOOR = 0.25, 0.15
_UNSCORED = 0.9
"""The probability assigned to the choice of a model that reports no probabilities."""
_USUAL = (
    *("reading.request", "reading.check", "reading.waits", "deciders.apps", "deciders.local.next", "same", "alike"),
    *("reading.question", "reading.wanted", "reading.range", "reading.quote", "reading.condition", "reading.denies"),
    *("reading.dispatch", "reading.heard", "reading.naming", "reading.state", "reading.twins"),
)


@dataclass(frozen=True)
class Metered:
    """A ChatModel that reports the cost of each call to `spend`, also when the call fails."""

    model: ChatModel
    spend: Callable[[Usage], None]

    @property
    def name(self) -> str:
        return self.model.name

    @property
    def abilities(self) -> Abilities:
        return self.model.abilities

    def complete(
        self,
        messages: Sequence[Message],
        caller: Caller,
        *,
        max_tokens: int = 128,
        schema: Mapping[str, object] | None = None,
        expect: Expect = Expect.WHOLE,
        grammar: str | None = None,
    ) -> Reply:
        return self._paid(
            lambda: self.model.complete(
                messages, caller, max_tokens=max_tokens, schema=schema, expect=expect, grammar=grammar
            )
        )

    def choose(self, messages: Sequence[Message], options: Sequence[str], caller: Caller) -> Choice:
        return self._paid(lambda: self.model.choose(messages, options, caller))

    def _paid(self, call: Callable[[], Answer]) -> Answer:
        try:
            answer = call()
        except ModelError as error:
            self.spend(error.usage)
            raise
        self.spend(answer.usage)
        return answer


@cache
def prompt(package: str, name: str) -> tuple[Message, ...]:
    """The fixed start of a prompt, from a TOML file with `instructions` and a list of `example`.

    An example has a `question` and an `answer`. Where it or the file has `options`, the answer is one of those.
    """
    table = tomllib.loads(files(package).joinpath(f"{name}.toml").read_text("utf-8"))
    messages = [Message("system", table["instructions"].strip(), fixed=True)]
    for example in table.get("example", ()):
        asked = _offering(example["question"].strip(), example.get("options", table.get("options", ())))
        messages += [asked, Message("assistant", example["answer"].strip(), fixed=True)]
    return tuple(messages)


def object_schema(properties: Mapping[str, object]) -> dict[str, object]:
    """The JSON schema of an object that has all of these properties and no others."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _offering(question: str, options: Sequence[str]) -> Message:
    listed = " | ".join(map(_plain, options))
    return Message("user", question if tuple(options) in ((), YES_OR_NO) else f"{question}\nOptions: {listed}")


def _plain(option: str) -> str:
    """The option on one line and without bars, so that it cannot pose as two options or as part of the question."""
    return " ".join(option.replace("|", "/").split())


def prepare(model: ChatModel, caller: Caller) -> None:
    """Have a local model read the usual prompts ahead of time, which takes a small machine some minutes."""
    for number, path in enumerate(_USUAL, 1):
        caller.report(f"{model.name}: reading its prompts ({number} of {len(_USUAL)})")
        package, _, name = f"{__package__}.{path}".rpartition(".")
        model.complete([*prompt(package, name), Message("user", "?")], caller, max_tokens=1, expect=Expect.START)


@dataclass(frozen=True)
class Meaning:
    embedder: Embedder
    """The multilingual embedder."""
    model: ChatModel | None
    """The language model, or None where none may be used."""
    caller: Caller
    asked: dict[object, Any] = field(default_factory=dict)
    """Cached answers. A run asks the same question at several steps, and pays for it once."""

    def similarity(self, text: str, others: Sequence[str]) -> Vectors:
        """The cosine of `text` with each of `others`."""
        vectors = self.embedder.embed([text, *others])
        cosines: Vectors = np.einsum("ij,j->i", vectors[1:], vectors[0])
        return cosines

    def chances(
        self, start: tuple[Message, ...], question: str, options: Sequence[str], *, listed: bool = True
    ) -> list[float] | None:
        """The language model's probability for each option. None where it cannot be asked, or gave no answer."""
        messages, options = (*start, _offering(question, options if listed else ())), list(map(_plain, options))
        if not (
            choice := self._once((*messages, *options), lambda model: model.choose(messages, options, self.caller))
        ):
            return None
        rest = (1 - _UNSCORED) / (len(options) - 1)
        guessed = [_UNSCORED if index == choice.index else rest for index in range(len(options))]
        return [math.exp(each) for each in choice.logprobs] if choice.logprobs else guessed

    def written(
        self,
        start: tuple[Message, ...],
        question: str,
        grammar: str | None = None,
        *,
        schema: Mapping[str, object] | None = None,
        max_tokens: int = 40,
    ) -> Reply | None:
        """The language model's short answer. None where it cannot be asked, or gave none."""
        messages = (*start, Message("user", question))
        return self._once(
            messages,
            lambda model: model.complete(messages, self.caller, max_tokens=max_tokens, grammar=grammar, schema=schema),
        )

    def _once(self, key: object, ask: Callable[[ChatModel], Answer]) -> Answer | None:
        if self.model is None:
            return None
        if key not in self.asked:
            try:
                self.asked[key] = ask(self.model)
            except ModelError as error:
                if error.code not in _NO_ANSWER:
                    raise
                return None
        answer: Answer = self.asked[key]
        return answer

    def alike(self, first: str, second: str, least: float) -> float:
        """The probability that two requests ask for the same thing, or 0 if it is under `least`."""

        def chance(*pair: str) -> float:
            question = "A: {}\nB: {}".format(*(quoted(each, 300) for each in pair))
            return (self.chances(prompt(__package__, "alike"), question, ("same", "different"), listed=False) or [0])[0]

        return _both_ways(chance, first, second, least, _ALIKE_FLOOR)

    def is_other_name(self, first: str, second: str, least: float = 0.5) -> bool:
        """Whether two orders differ only in what they call one setting or page."""

        def chance(*pair: str) -> float:
            question = "First: {}\nSecond: {}".format(*(quoted(each, 300) for each in pair))
            return (self.chances(prompt(__package__, "same"), question, YES_OR_NO) or [0])[0]

        return _both_ways(chance, first, second, least, _OTHER_NAME_FLOOR) > 0


def _both_ways(chance: Callable[[str, str], float], first: str, second: str, least: float, floor: float) -> float:
    """The mean of `chance` over both orders of a pair. It is 0 if that is under `least`, or either is under `floor`.

    What a model says of a near miss depends on which of the two comes first. The second call is saved where no answer
    could lift the mean to `least`.
    """
    if (there := chance(first, second)) < max(2 * least - 1, floor):
        return 0
    back = chance(second, first)
    return mean if (mean := (there + back) / 2) >= least and back >= floor else 0
