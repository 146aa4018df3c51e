"""What the local model is asked. Each prompt starts with a fixed text, whose KV cache the model keeps."""

from collections.abc import Sequence
from dataclasses import replace
from importlib.resources import files
from zlib import crc32

from sideclaw.daemon.agent.local.clause import Clause
from sideclaw.daemon.agent.local.evidence import Progress
from sideclaw.daemon.agent.local.ranker import Candidate
from sideclaw.daemon.agent.moves import GiveUp
from sideclaw.edge.devices.device import App
from sideclaw.models.chat import Caller, ChatModel, Choice, Message, Usage

OPTIONS = 4
_MAX_REQUEST = 300
_MAX_COMPOSED_TOKENS = 80
_UNSCORED_LEAD = 2.0
"""In nats, for the pick of a model that gives no probabilities."""


def _prompt(name: str) -> Message:
    return Message("system", files(__package__).joinpath(name).read_text(encoding="utf-8").strip())


def _question(progress: Progress) -> list[Message]:
    stretch = progress.stretch
    steps = ", ".join(f'"{each.caption[:24]}"' for each in stretch.touched[-3:]) or "nothing"
    request = stretch.clause.wording[:_MAX_REQUEST]
    return [_prompt("choose.txt"), Message("user", f"Request: {request}\nTapped so far: {steps}")]


def with_opinion(
    model: ChatModel, ranked: Sequence[Candidate], progress: Progress, caller: Caller
) -> tuple[list[Candidate], Usage]:
    """The candidates, with the model's choice among the best few as one more signal."""
    options = [each for each in ranked if not isinstance(each.move, GiveUp)][:OPTIONS]
    # In the ranker's order, a small model's liking for the first letter would pass for agreement.
    options.sort(key=lambda each: crc32(each.caption.encode(errors="replace")))
    if len(options) < 2:
        return list(ranked), Usage()
    choice = model.choose(_question(progress), [each.caption for each in options], caller)
    logprobs = choice.logprobs or [_UNSCORED_LEAD * (index == choice.index) for index in range(len(options))]
    mean = sum(logprobs) / len(logprobs)
    heard = [replace(e, signals={**e.signals, "model": p - mean}) for e, p in zip(options, logprobs, strict=True)]
    return heard + [each for each in ranked if each not in options], choice.usage


def which_app(model: ChatModel, apps: Sequence[App], progress: Progress, caller: Caller) -> Choice:
    return model.choose(_question(progress), [f"open {app.name}" for app in apps], caller)


def compose(model: ChatModel, clause: Clause, caller: Caller) -> tuple[str, Usage]:
    """One line, which any phone can type."""
    messages = [_prompt("compose.txt"), Message("user", clause.text[:_MAX_REQUEST])]
    reply = model.complete(messages, caller, max_tokens=_MAX_COMPOSED_TOKENS)
    return " ".join(reply.text.split()).strip('"'), reply.usage
