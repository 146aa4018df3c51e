"""What the local model is asked. Each prompt starts with a fixed text, whose KV cache the model keeps."""

import tomllib
from collections.abc import Sequence
from dataclasses import replace
from importlib.resources import files
from zlib import crc32

from sideclaw.daemon.agent.local.clause import Clause
from sideclaw.daemon.agent.local.evidence import Progress
from sideclaw.daemon.agent.local.ranker import Candidate
from sideclaw.daemon.agent.moves import Fill, TouchElement
from sideclaw.edge.devices.device import App
from sideclaw.models.chat import Caller, ChatModel, Choice, Message, Usage
from sideclaw.models.errors import Code, ModelError
from sideclaw.models.lettering import lettered

OPTIONS = 4
_WORTH_ASKING = 0.5
"""The chance that one of the options is right."""
_MAX_REQUEST = 300
_MAX_COMPOSED_TOKENS = 80
_UNSCORED_LEAD = 2.0
"""In nats, for the pick of a model that gives no probabilities."""


def _read(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8").strip()


def _asking(request: str, tapped: Sequence[str]) -> Message:
    steps = ", ".join(f'"{each[:24]}"' for each in tapped[-3:]) or "nothing"
    return Message("user", f"Request: {request[:_MAX_REQUEST]}\nTapped so far: {steps}")


def _question(progress: Progress) -> list[Message]:
    messages = [Message("system", _read("choose.txt"))]
    for example in tomllib.loads(_read("examples.toml"))["example"]:
        options = [f'tap "{each}"' for each in example["options"]]
        asked, _ = lettered([_asking(example["request"], example["tapped"])], options)
        messages += [*asked, Message("assistant", example["answer"])]
    stretch = progress.stretch
    return [*messages, _asking(stretch.clause.wording, [each.caption for each in stretch.touched])]


def with_opinion(
    model: ChatModel, ranked: Sequence[tuple[Candidate, float]], progress: Progress, caller: Caller
) -> tuple[list[Candidate], Usage]:
    """The candidates, with the model's choice among the best few as one more signal.

    It sees only labels, so it cannot judge whether to scroll or go back, and only moves the odds among the others.
    """
    candidates = [each for each, _ in ranked]
    options = [pair for pair in ranked if isinstance(pair[0].move, TouchElement | Fill)][:OPTIONS]
    at_stake = sum(chance for _, chance in options)
    if len(options) < 2 or at_stake < _WORTH_ASKING:
        return candidates, Usage()
    # In the ranker's order, a small model's liking for the first letter would pass for agreement.
    options.sort(key=lambda pair: crc32(pair[0].caption.encode(errors="replace")))
    choice = model.choose(_question(progress), [each.caption for each, _ in options], caller)
    logprobs = choice.logprobs or [_UNSCORED_LEAD * (index == choice.index) for index in range(len(options))]
    expected = sum(chance * logprob for (_, chance), logprob in zip(options, logprobs, strict=True)) / at_stake
    for (each, _), logprob in zip(options, logprobs, strict=True):
        candidates[candidates.index(each)] = replace(each, signals={**each.signals, "model": logprob - expected})
    return candidates, choice.usage


def which_app(model: ChatModel, apps: Sequence[App], progress: Progress, caller: Caller) -> Choice:
    return model.choose(_question(progress), [f"open {app.name}" for app in apps], caller)


def compose(model: ChatModel, clause: Clause, caller: Caller) -> tuple[str, Usage]:
    """One line, which any phone can type. Empty where the model did not finish."""
    messages = [Message("system", _read("compose.txt")), Message("user", clause.text[:_MAX_REQUEST])]
    try:
        reply = model.complete(messages, caller, max_tokens=_MAX_COMPOSED_TOKENS)
    except ModelError as error:
        if error.code is not Code.BAD_REPLY:
            raise
        return "", error.usage
    return " ".join(reply.text.split()).strip('"'), reply.usage
