"""Fits the ranker's weights: a softmax over each step's candidates, held near the prior weights."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from recordings import Case

from sideclaw.daemon.agent.local import consulting, offer
from sideclaw.daemon.agent.local.decider import SURE
from sideclaw.daemon.agent.local.evidence import assess
from sideclaw.daemon.agent.local.outlook import Outlook
from sideclaw.daemon.agent.local.ranker import Candidate, Weights, chances
from sideclaw.models.chat import Caller, ChatModel
from sideclaw.models.text import Embedder

PULL = 12.0
"""How hard the prior holds a weight. The recordings are few, and from one family of apps."""
_ROUNDS, _RATE = 600, 0.004


@dataclass(frozen=True)
class Example:
    app: str
    candidates: Sequence[Candidate]
    right: Sequence[bool]


def example(case: Case, embedder: Embedder, model: ChatModel | None, prior: Weights) -> Example:
    progress = assess(case.situation)
    candidates = offer.candidates(Outlook(progress), case.situation.leads, embedder)
    ranked = chances(candidates, prior)
    if model and ranked[0][1] < SURE:
        candidates, _ = consulting.with_opinion(model, ranked, progress, Caller())
    return Example(case.app, candidates, [case.accepts(each.move) for each in candidates])


def fit(examples: Sequence[Example], prior: Weights) -> dict[str, float]:
    examples = [each for each in examples if any(each.right)]
    signals = np.array([[c.signals.get(name, 0) for name in prior] for e in examples for c in e.candidates], float)
    right = np.array([flag for each in examples for flag in each.right])
    owner = np.repeat(np.arange(len(examples)), [len(each.right) for each in examples])
    weights = start = np.array(list(prior.values()))
    for _ in range(_ROUNDS):
        odds = np.exp(signals @ weights)
        expected, wanted = (each / np.bincount(owner, each)[owner] for each in (odds, odds * right))
        weights = weights + _RATE * (signals.T @ (wanted - expected) - PULL * (weights - start))
    return dict(zip(prior, weights.tolist(), strict=True))
