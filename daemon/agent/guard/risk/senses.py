"""Classifies the words on a screen. It is the only part of the risk judge that interprets text."""

from collections.abc import Mapping, Sequence
from enum import Enum, StrEnum, auto
from functools import cache
from importlib.resources import files
from typing import IO

from sideclaw.daemon.agent.guard.amounts import has_amount
from sideclaw.daemon.agent.guard.risk.classifier import Network, chances, hashed, plain
from sideclaw.daemon.skills.cancellation import reraise_if_cancelled
from sideclaw.models.arrays import Floats, np
from sideclaw.models.errors import ModelError
from sideclaw.models.text import Embedder

Chances = Mapping[str, float]
"""The probability of each class, which is a Risk or a Sense. A class that is left out has 0."""

WEIGHTS = "weights.npz"
ARRAYS = ("hidden", "hidden_bias", "output", "output_bias", "grams")


class Sense(StrEnum):
    """What a text can be, other than a kind of risk."""

    NONE = auto()
    REFUSE = auto()
    """A label that backs out, like Cancel."""
    ONWARD = auto()
    """A label that goes on, like Next or OK, and commits only where the page says so."""
    AGREE = auto()
    """A label that says yes to the page, like Confirm."""
    OPAQUE = auto()
    """A text that says nothing, like the id `button3`."""
    YES = auto()
    """A probability apart from a label's classes: that on a page which commits, this control does it."""
    SEARCH = auto()
    PIN = auto()
    SLIDE = auto()


class LabelForm(Enum):
    """How a label is shown. "Pay rent" commands on a button, and names a note in a list."""

    BUTTON = 0
    ID = 1
    ROW = 2
    TITLE = 3
    """The first of a row's several lines."""


class SenseClassifier:
    def __init__(self, embedder: Embedder, networks: Mapping[str, Network] | None = None) -> None:
        self.embedder = embedder
        self._networks = networks

    def controls(self, labels: Sequence[str], form: LabelForm) -> list[Chances]:
        """What a touch does to a control with each label."""
        senses = self._each("control", labels, form)
        answers = self._each("answer", labels, LabelForm.ID if form is LabelForm.ID else LabelForm.BUTTON)
        return [{**sense, Sense.YES: answer[Sense.AGREE]} for sense, answer in zip(senses, answers, strict=True)]

    def switch(self, label: str) -> Chances:
        """What turning on a switch with this label does."""
        return self._each("switch", [label])[0]

    def fields(self, names: Sequence[str]) -> list[Chances]:
        """What each field is for: a search, a message (SEND), a payment or a PIN."""
        return self._each("field", names)

    def gestures(self, lines: Sequence[str]) -> list[Chances]:
        """Whether each line tells the reader to slide."""
        return self._each("gesture", lines)

    def page(self, lines: Sequence[str]) -> Chances:
        """What agreeing to a page does. Each risk gets the score of the line that suggests it most."""
        if not lines:
            return {Sense.NONE: 1.0}
        return self._named("page", self._logits("page", passages(lines), LabelForm.BUTTON).max(axis=0, keepdims=True))[
            0
        ]

    def _each(self, name: str, texts: Sequence[str], form: LabelForm = LabelForm.BUTTON) -> list[Chances]:
        return self._named(name, self._logits(name, texts, form)) if texts else []

    def _named(self, name: str, logits: Floats) -> list[Chances]:
        return [dict(zip(self._network(name).classes, row, strict=True)) for row in chances(logits).tolist()]

    def _logits(self, name: str, texts: Sequence[str], form: LabelForm) -> Floats:
        network, words = self._network(name), [plain(text) for text in texts]
        try:
            vectors = self.embedder.embed(words)
        except ModelError as error:
            reraise_if_cancelled(error)
            raise ModelError(error.code, f"Risk cannot be judged, so the action was not sent. {error}") from error
        inputs = np.hstack([vectors, flags(texts, form)])
        return network.logits(network.activations(inputs), hashed(words, len(network.grams)))

    def _network(self, name: str) -> Network:
        return (self._networks or _shipped())[name]


def passages(lines: Sequence[str]) -> list[str]:
    """Each line, and all of them as one, since "Total" and its sum are often two."""
    return list(dict.fromkeys([*lines, " ".join(lines)]))


def flags(texts: Sequence[str], form: LabelForm) -> Floats:
    """The network's inputs that follow the embedding. They are scaled to about the size of its larger components."""
    rows = [[*(each is form for each in LabelForm), has_amount(text)] for text in texts]
    return 0.3 * np.array(rows, np.float32)


def load(file: IO[bytes]) -> dict[str, Network]:
    with np.load(file) as stored:
        names = {key.partition(".")[0] for key in stored}
        return {
            name: Network(
                tuple(stored[f"{name}.classes"].tolist()),
                *(stored[f"{name}.{array}"].astype(np.float32) for array in ARRAYS),
            )
            for name in names
        }


@cache
def _shipped() -> dict[str, Network]:
    with files(__package__).joinpath(WEIGHTS).open("rb") as file:
        return load(file)
