"""What a vision model and OCR say of one picture. Nothing is asked twice."""

import math
import tomllib
from collections.abc import Callable
from functools import cached_property
from importlib.resources import files
from io import BytesIO

from PIL import Image, ImageOps

from sideclaw.daemon.bank.triggers import Region
from sideclaw.models.chat import Caller, ChatModel, Expect, Message, Reply, Usage
from sideclaw.models.pictures import decode
from sideclaw.models.text import Reader

_PROMPTS: dict[str, str] = tomllib.loads(files(__package__).joinpath("prompts.toml").read_text("utf-8"))
_TOKENS = 48
_JPEG_QUALITY = 92
_BLACK, _LEAST_LIT = 24, 0.01


class Witness:
    def __init__(
        self, picture: bytes, region: Region | None, model: ChatModel, reader: Reader, spend: Callable[[Usage], None]
    ) -> None:
        self._picture = _cropped(picture, region) if region else picture
        shades = decode(self._picture).convert("L").histogram()
        self.dark = sum(shades[_BLACK:]) < _LEAST_LIT * sum(shades)
        """Nothing could be seen in it, so a thing that is not seen may still be there."""
        self._model, self._reader, self._spend = model, reader, spend
        self._said: dict[str, str] = {}
        self._beliefs: dict[str, float] = {}
        self._text: str | None = None

    @cached_property
    def mirrored(self) -> "Witness":
        """The same scene to a person, and a fresh look to a model, whose mistakes often do not survive it."""
        picture = _jpeg(ImageOps.mirror(decode(self._picture)))
        return Witness(picture, None, self._model, self._reader, self._spend)

    def text(self, caller: Caller) -> str:
        if self._text is None:
            self._text = "\n".join(line.text for line in self._reader.read(self._picture, caller))
        return self._text

    def say(self, prompt: str, caller: Caller, subject: str = "") -> str:
        """The answer to one of `prompts.toml`."""
        question = _PROMPTS[prompt].format(subject=subject)
        if question not in self._said:
            reply = self._complete(question, _PROMPTS.get(f"{prompt}_opening"), _TOKENS, caller)
            self._said[question] = " ".join(reply.text.split())
        return self._said[question]

    def belief(self, claim: str, caller: Caller) -> float:
        """How likely the model is to answer yes."""
        if claim not in self._beliefs:
            ask = self._belief_in_a_word if self._model.abilities.local else self._belief_in_a_letter
            self._beliefs[claim] = ask(_PROMPTS["closed"].format(claim=claim), caller)
        return self._beliefs[claim]

    def _belief_in_a_word(self, question: str, caller: Caller) -> float:
        """Given lettered options, a small model picks "Yes" as readily for an empty room as for a full one."""
        reply = self._complete(f"{question}\n{_PROMPTS['yes_or_no']}", None, 1, caller)
        sure = math.exp(reply.logprob or 0)
        return {"yes": sure, "no": 1 - sure}.get(reply.text.strip().lower(), 0.5)

    def _belief_in_a_letter(self, question: str, caller: Caller) -> float:
        """A server's model may think before it answers, and may give no probabilities."""
        choice = self._model.choose([Message("user", question, (self._picture,))], ["Yes", "No"], caller)
        self._spend(choice.usage)
        return math.exp(choice.logprobs[0]) if choice.logprobs else float(choice.index == 0)

    def _complete(self, question: str, opening: str | None, tokens: int, caller: Caller) -> Reply:
        messages = [Message("user", question, (self._picture,)), *([Message("assistant", opening)] if opening else [])]
        reply = self._model.complete(messages, caller, max_tokens=tokens, expect=Expect.START)
        self._spend(reply.usage)
        return reply


def _cropped(picture: bytes, region: Region) -> bytes:
    image = decode(picture)
    left, top, right, bottom = (edge * side for edge, side in zip(region, image.size * 2, strict=True))
    return _jpeg(image.crop((math.floor(left), math.floor(top), math.ceil(right), math.ceil(bottom))))


def _jpeg(image: Image.Image) -> bytes:
    image.save(data := BytesIO(), "JPEG", quality=_JPEG_QUALITY)
    return data.getvalue()
