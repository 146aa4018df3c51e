"""Finds where triggers would fire in a clip, through the same gate, judge and latch, and stores nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sideclaw.daemon.agent.conditions.condition import Condition
from sideclaw.daemon.agent.conditions.judge import Finding, Judge
from sideclaw.daemon.agent.conditions.latch import Latch
from sideclaw.daemon.bank.triggers import Region
from sideclaw.edge.streams.keyframes import DEFAULT_PER_MINUTE, Keyframe, Watcher
from sideclaw.edge.streams.source import Source
from sideclaw.models.chat import Caller

_VIEWS = 24


@dataclass(frozen=True)
class Candidate:
    condition: Condition
    region: Region | None = None
    cooldown: float = 0


@dataclass(frozen=True)
class Judged:
    t: float
    finding: Finding
    fires: bool


def rehearse(
    clip: Source, candidates: Sequence[Candidate], judge: Judge, caller: Caller, per_minute: int | None = None
) -> Iterator[list[Judged]]:
    """For each keyframe, what became of each candidate."""
    latches = [Latch(each.cooldown, None if each.condition.needs_a_before else False) for each in candidates]
    pictures: dict[int, bytes] = {}
    for keyframe in Watcher(clip, per_minute=per_minute or DEFAULT_PER_MINUTE).run(caller.cancel):
        if isinstance(keyframe, Keyframe):
            # As in the daemon, a view that comes back has the picture that it had before.
            picture, t = (pictures.pop(keyframe.view, b"") if keyframe.returned else b"") or keyframe.jpeg(), keyframe.t
            pictures = dict([*pictures.items(), (keyframe.view, picture)][-_VIEWS:])
            findings = [judge.judge(each.condition, picture, each.region, caller) for each in candidates]
            yield [Judged(t, each, latch.fires(each.verdict, t)) for each, latch in zip(findings, latches, strict=True)]
