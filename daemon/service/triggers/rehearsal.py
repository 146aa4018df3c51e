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
    latches = [Latch(each.cooldown) for each in candidates]
    for keyframe in Watcher(clip, per_minute=per_minute or DEFAULT_PER_MINUTE).run(caller.cancel):
        if isinstance(keyframe, Keyframe):
            picture, t = keyframe.jpeg(), keyframe.t
            findings = [judge.judge(each.condition, picture, each.region, caller) for each in candidates]
            yield [Judged(t, each, latch.fires(each.verdict, t)) for each, latch in zip(findings, latches, strict=True)]
