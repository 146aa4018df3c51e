"""What short texts on a screen mean, as chances. `scripts/train/labels` fits the networks."""

from collections.abc import Mapping, Sequence
from enum import StrEnum, auto
from functools import cache, lru_cache
from importlib.resources import files
from typing import Literal

from sideclaw.daemon.agent.guard.risk.classifier import Network, hashed, plain
from sideclaw.daemon.agent.guard.risk.classifier import chances as softmax
from sideclaw.daemon.agent.guard.risk.senses import LabelForm, flags, load
from sideclaw.models.arrays import np
from sideclaw.models.text import Embedder

WEIGHTS, ENTRY_WEIGHTS = "weights.npz", "entries.npz"
NONE = "none"
_KEPT = 2000

NetworkName = Literal["role", "purpose", "notice", "polarity", "entry", "owner"]
"""The classes of "notice" are failure and success. Those of "polarity" are negative, as "Hide seconds" is, and bare,
for words such as "use" that add nothing to a setting's name. `entries.py` tells of the last two."""


class Purpose(StrEnum):
    """What a field is for. A text with none of these purposes is a field's content, and not a hint."""

    SEARCH = auto()
    RECIPIENT = auto()
    TITLE = auto()
    GIVEN_NAME = auto()
    SURNAME = auto()
    BODY = auto()
    PHONE = auto()
    EMAIL = auto()
    PASSWORD = auto()
    REPEAT = auto()
    """The password once more."""
    OTHER = auto()


def classify(
    name: NetworkName, texts: Sequence[str], embedder: Embedder, form: LabelForm = LabelForm.BUTTON
) -> list[Mapping[str, float]]:
    """For each text, the chance of each class. An empty text has none."""
    known = _known(name, form, embedder)
    if len(known) > _KEPT:
        known.clear()
    found = {text: chances for text in texts if (chances := known.get(text))}
    if new := [text for text in dict.fromkeys(texts) if text and text not in found]:
        found |= zip(new, chances_of(_networks()[name], new, embedder, form), strict=True)
        known.update(found)
    return [found.get(text, {}) for text in texts]


def chances_of(
    network: Network, texts: Sequence[str], embedder: Embedder, form: LabelForm = LabelForm.BUTTON
) -> list[dict[str, float]]:
    words = [plain(text) for text in texts]
    inputs = np.hstack([embedder.embed(words), flags(texts, form)])
    rows = softmax(network.logits(network.activations(inputs), hashed(words, len(network.grams))))
    return [dict(zip(network.classes, row, strict=True)) for row in rows.tolist()]


def agreement(one: Mapping[str, float], other: Mapping[str, float]) -> float:
    """The chance that two texts are of the same class, where that class tells something."""
    return sum(chance * other.get(name, 0) for name, chance in one.items() if name not in (NONE, Purpose.OTHER))


@cache
def _networks() -> dict[str, Network]:
    folder = files(__package__)
    with folder.joinpath(WEIGHTS).open("rb") as labels, folder.joinpath(ENTRY_WEIGHTS).open("rb") as entries:
        return load(labels) | load(entries)


@lru_cache(maxsize=16)
def _known(name: NetworkName, form: LabelForm, embedder: Embedder) -> dict[str, Mapping[str, float]]:
    """The cache of one network's results. Most labels come up again at the next step."""
    return {}
