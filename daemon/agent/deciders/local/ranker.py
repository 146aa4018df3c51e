"""A conditional logit over a step's candidates. `scripts/train/ranker` fits the weights."""

import math
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files

from sideclaw.daemon.agent.deciders.local.candidates import Candidate

WEIGHTS = "weights.toml"


def ranked(candidates: Sequence[Candidate]) -> list[tuple[Candidate, float]]:
    """Each with its chance of being the right one, best first."""
    weights = _weights()
    scores = [sum(weights.get(name, 0) * value for name, value in each.features.items()) for each in candidates]
    odds = [math.exp(score - max(scores)) for score in scores]
    return sorted(zip(candidates, (each / sum(odds) for each in odds), strict=True), key=lambda pair: -pair[1])


@cache
def _weights() -> Mapping[str, float]:
    weights: dict[str, float] = tomllib.loads(files(__package__).joinpath(WEIGHTS).read_text("utf-8"))
    return weights
