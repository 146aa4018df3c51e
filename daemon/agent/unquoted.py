"""Judges the unquoted words that stand where a known sentence has a value.

`scripts/train/unquoted` fits the weights.

It errs towards refusing, since a request that matches no routine merely goes to the reader.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from functools import cache
from importlib.resources import files

from sideclaw.daemon.agent.guard.risk.classifier import Network, chances, hashed, plain
from sideclaw.daemon.agent.guard.risk.senses import LabelForm, flags, load
from sideclaw.daemon.skills.binding import Unquoted
from sideclaw.daemon.skills.routine import Parameter
from sideclaw.models.arrays import np
from sideclaw.models.text import Embedder

WEIGHTS = "unquoted.npz"
_TAIL_WORDS = 7
_TAIL = re.compile(r"(?<=\w)[,;.!?、。，；]|(?<=[^\s,;.!?、。，；])\s")
_ORDER, _SPEECH = 0.3, 0.9
_VALUE, _ROW = 0.6, 0.2
"""The least probability of being a plain value, for typed text and for a row's title.

The second is low, since a title may be any phrase, and one that names no row does no harm.
"""


class Phrase(StrEnum):
    NONE = auto()
    """Any other words, such as a time, a condition or a description."""
    VALUE = auto()
    """A name, a title or a term, with nothing after it."""
    ORDER = auto()
    """The start of a further order, with the word or the mark that joins it on."""
    SPEECH = auto()
    """The words before a message, as in "saying …"."""


@dataclass(frozen=True)
class UnquotedCheck:
    """The `Check` with which the library judges a routine's unquoted values."""

    embedder: Embedder
    """The multilingual embedder."""
    network: Network | None = None

    def __call__(self, value: str, before: str, parameter: Parameter) -> Unquoted | None:
        lead, whole, *rest = self._judge([lead_in(before), value, *tails(value)])
        if any(each[Phrase.ORDER] > _ORDER for each in rest):
            return None
        is_announced = before.rstrip().endswith((":", "：")) or (before.strip() and lead[Phrase.SPEECH] > _SPEECH)
        if is_announced and parameter.typed:
            return Unquoted.MESSAGE
        return Unquoted.NAME if whole[Phrase.VALUE] > (_VALUE if parameter.typed else _ROW) else None

    def _judge(self, texts: Sequence[str]) -> list[dict[str, float]]:
        network, words = self.network or _shipped(), [plain(each) for each in texts]
        inputs = np.hstack([self.embedder.embed(words), flags(words, LabelForm.BUTTON)])
        logits = network.logits(network.activations(inputs), hashed(words, len(network.grams)))
        return [dict(zip(network.classes, row, strict=True)) for row in chances(logits).tolist()]


def lead_in(before: str) -> str:
    return " ".join([*before.split()[-2:], "…"])


def tails(text: str) -> list[str]:
    """The first few words from each position in `text` where a further order could begin."""
    return [" ".join(text[each.start() :].split()[:_TAIL_WORDS]) for each in _TAIL.finditer(text.rstrip(".!?。 "))]


@cache
def _shipped() -> Network:
    with files(__package__).joinpath(WEIGHTS).open("rb") as file:
        return load(file)["phrase"]
