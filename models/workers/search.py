"""Finds the likeliest answer that a grammar allows.

A grammar can force a greedy start on to an end that the model thinks absurd. So where the greedy answer turns out
unlikely, the starts that came second are followed too, likeliest first.
"""

import heapq
import math
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field

import numpy as np

from sideclaw.models.workers.context import Context, Logits
from sideclaw.models.workers.grammar import Grammar
from sideclaw.models.workers.projector import Item
from sideclaw.models.workers.vocabulary import Vocabulary

_LEAD, _LEAST = math.log(2), math.log(0.02)
"""Another answer must be twice as likely, and likely in itself. Among unlikely ones the shortest would win."""
_EXTRA_TOKENS = 48


@dataclass(frozen=True, order=True)
class Path:
    cost: float = 0
    """The negative logarithm of its chance."""
    tokens: tuple[int, ...] = ()
    """With the one that ends the reply, if it has ended."""

    def then(self, token: int, logprob: float) -> "Path":
        return Path(self.cost - logprob, (*self.tokens, token))


@dataclass
class Search:
    rules: str
    prompt: Sequence[Item]
    context: Context
    vocabulary: Vocabulary
    spent: int = 0
    """The tokens generated, on all paths."""
    _branches: list[Path] = field(default_factory=list)

    def run(self, logits: Logits, limit: int) -> Path:
        """`logits` are those after the prompt. The path has not ended if the greedy one needs more than `limit`."""
        best = self._follow(Path(), logits, limit, math.inf)
        last = self.spent + _EXTRA_TOKENS
        while self.has_ended(best) and self._branches and self.spent < last:
            if (path := heapq.heappop(self._branches)).cost >= (bound := min(best.cost - _LEAD, -_LEAST)):
                break
            if not self.has_ended(path):
                path = self._follow(path, self.context.start([*self.prompt, *path.tokens]), limit, bound)
            best = path if self.has_ended(path) and path.cost < bound else best
        return best

    def has_ended(self, path: Path) -> bool:
        return bool(path.tokens) and self.vocabulary.ends_reply(path.tokens[-1])

    def _follow(self, path: Path, logits: Logits, limit: int, bound: float) -> Path:
        with closing(Grammar(self.rules, self.vocabulary)) as grammar:
            for token in path.tokens:
                grammar.accept(token)
            while True:
                logprobs = logits - logits.max()
                logprobs -= np.log(np.exp(logprobs).sum())
                others = grammar.allowed(np.flatnonzero(logprobs > _LEAST + path.cost))
                token = grammar.pick(logits)
                for other in (each for each in others if each != token):
                    heapq.heappush(self._branches, path.then(other, float(logprobs[other])))
                path, self.spent = path.then(token, float(logprobs[token])), self.spent + 1
                if self.has_ended(path) or len(path.tokens) >= limit or path.cost >= bound:
                    return path
                logits = self.context.advance(token)
