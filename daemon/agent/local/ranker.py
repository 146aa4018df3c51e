"""Ranks candidate moves. A move's score is the weighted sum of a few named signals."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Literal

import numpy as np

from sideclaw.daemon.agent.moves import Move

Weights = Mapping[str, float]


def shipped_weights(kind: Literal["prior", "fitted"] = "fitted") -> Weights:
    table = tomllib.loads(files(__package__).joinpath("weights.toml").read_text(encoding="utf-8"))
    return {name: weight[kind] for name, weight in table.items()}


@dataclass(frozen=True)
class Candidate:
    move: Move
    caption: str
    """The move in a few words, for the model and for the person."""
    signals: Mapping[str, float]
    """Named as in weights.toml, which says what each one means."""

    @property
    def looks_elsewhere(self) -> bool:
        """It changes nothing, and only brings something else into sight."""
        return not self.signals.keys().isdisjoint(("scroll", "back", "menu"))

    def score(self, weights: Weights) -> float:
        return sum(weights[name] * value for name, value in self.signals.items())


def chances(candidates: Sequence[Candidate], weights: Weights) -> list[tuple[Candidate, float]]:
    """Each candidate with its chance of being the right one, best first."""
    scores = np.array([each.score(weights) for each in candidates])
    odds = np.exp(scores - scores.max())
    return sorted(zip(candidates, (odds / odds.sum()).tolist(), strict=True), key=lambda pair: -pair[1])
