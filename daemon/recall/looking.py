"""Puts a question to a vision model: to a small one a picture at a time, to a host all pictures at once."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.resources import files

from sideclaw.daemon.recall import layout
from sideclaw.daemon.recall.candidates import Candidate
from sideclaw.daemon.recall.index import Index
from sideclaw.daemon.recall.question import Question
from sideclaw.daemon.recall.words import FILLER, OF_SCREENS, stem, stems, words
from sideclaw.daemon.skills.injection import Knowledge
from sideclaw.models.chat import Caller, ChatModel, Expect, Message, Usage
from sideclaw.models.errors import Code, ModelError

_SHORT_TOKENS, _DESCRIPTION_TOKENS, _HOST_TOKENS = 32, 80, 300
_TEXT_CHARACTERS = 1500
_NOT_SEEN = "NOT SEEN"
_SURE = 0.8
_FEW_BLOCKS = 10


@dataclass(frozen=True)
class Glance:
    """What a model made of one picture."""

    text: str
    confidence: float
    borne_out: bool
    """The picture's text or caption has the same words."""

    @property
    def sure(self) -> bool:
        return self.borne_out and self.confidence >= _SURE


@dataclass(frozen=True)
class Looker:
    index: Index
    model: ChatModel
    caller: Caller
    spend: Callable[[Usage], None]

    def describe(self, candidate: Candidate) -> str:
        """More than the caption says. The model is not told what is looked for, because it would agree."""
        request, opening = _prompt("describe").splitlines()
        messages = [Message("user", request, (self.index.picture(candidate.reading),)), Message("assistant", opening)]
        reply = self.model.complete(messages, self.caller, max_tokens=_DESCRIPTION_TOKENS, expect=Expect.START)
        self.spend(reply.usage)
        return reply.text

    def glance(self, question: Question, options: Sequence[str], candidate: Candidate, hints: Knowledge) -> Glance:
        asking = question.wording if options else _prompt("glance").format(question=question.wording)
        asking = f"{hints.text}\n{asking}" if hints.text else asking
        if candidate.is_page:
            asking = _prompt("page").format(text=_passages(question, candidate), question=asking)
        messages = [Message("user", asking, (self.index.picture(candidate.reading),))]
        if options:
            choice = self.model.choose(messages, options, self.caller)
            text, usage, logprob = (
                options[choice.index],
                choice.usage,
                choice.logprobs and choice.logprobs[choice.index],
            )
        else:
            try:
                reply = self.model.complete(messages, self.caller, max_tokens=_SHORT_TOKENS)
            except ModelError as error:
                if error.code is not Code.BAD_REPLY:
                    raise
                self.spend(error.usage)
                return Glance("", 0, borne_out=False)  # It rambled. Another picture may do better.
            text, usage, logprob = " ".join(reply.text.split()).removesuffix("."), reply.usage, reply.logprob
        self.spend(usage)
        news = {stem(word) for word in words(text) if word not in FILLER} - set(map(stem, words(question.wording)))
        confidence = math.exp(logprob) if isinstance(logprob, float) else 0.5
        return Glance(text, confidence, bool(news) and news <= candidate.stems)

    def consult(
        self, question: Question, options: Sequence[str], candidates: Sequence[Candidate], known: Knowledge
    ) -> str | None:
        """A large model's answer from all the pictures, or None where it says that they do not show one."""
        ordered = sorted(candidates, key=lambda each: each.sighting.id)
        listing = "\n\n".join(_introduce(number, each) for number, each in enumerate(ordered, 1))
        asking = _prompt("host_question").format(pictures=listing, question=question.text)
        pictures = tuple(self.index.picture(each.reading) for each in ordered)
        system = f"{_prompt('host').format(not_seen=_NOT_SEEN)}\n\n{known.text}".strip()
        messages = [Message("system", system), Message("user", asking, pictures)]
        if options:
            choice = self.model.choose(messages, [*options, _NOT_SEEN], self.caller)
            self.spend(choice.usage)
            return options[choice.index] if choice.index < len(options) else None
        reply = self.model.complete(messages, self.caller, max_tokens=_HOST_TOKENS)
        self.spend(reply.usage)
        return None if re.match(rf"\W*(?:{_NOT_SEEN}|$)", reply.text, re.I) else reply.text.strip()


def _introduce(number: int, candidate: Candidate) -> str:
    text = f" Text read in it:\n{_text(candidate)}" if candidate.lines else ""
    return f"Picture {number}, at {candidate.sighting.when}.{text}"


def _passages(question: Question, candidate: Candidate) -> str:
    """A block to a line. A small model loses its way in a long list, so there it gets the blocks that are named."""
    blocks = [layout.joined(block) for block in layout.blocks(candidate.lines)]
    wanted = {stem(word) for word in (*question.subject, *question.context)} - OF_SCREENS
    named = [place for place, block in enumerate(blocks) if wanted & stems(block)]
    if named and len(blocks) > _FEW_BLOCKS:
        blocks = [block for place, block in enumerate(blocks) if place in named or place - 1 in named]
    return "\n".join(blocks)[:_TEXT_CHARACTERS]


def _text(candidate: Candidate) -> str:
    return "\n".join(line.text for line in candidate.lines)[:_TEXT_CHARACTERS]


def _prompt(name: str) -> str:
    return files(__package__).joinpath(f"{name}.txt").read_text("utf-8").strip()
