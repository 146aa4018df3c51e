"""The lists of `vocabulary.toml`, and the words and stems that they are compared with."""

import re
import tomllib
from dataclasses import dataclass
from importlib.resources import files

from sideclaw.daemon.text.words import stem as stem
from sideclaw.daemon.text.words import words as words

_VOCABULARY = tomllib.loads(files(__package__).joinpath("vocabulary.toml").read_text("utf-8"))
_NUMERALS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")

PAGE = "screenshot"
"""What any picture that is full of text counts as showing."""
NUMBERS: dict[str, float] = {word: number for number, word in enumerate(_NUMERALS, 1)}


def stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, words(text)))


@dataclass(frozen=True)
class Form:
    """A kind of text that a pattern finds, such as a price."""

    name: str
    asked: re.Pattern[str]
    found: re.Pattern[str]


FILLER = frozenset(words(_VOCABULARY["filler"]))
ASPECTS, QUALITIES, LISTED, READING = (stems(_VOCABULARY[key]) for key in ("aspects", "qualities", "listed", "reading"))
OF_PEOPLE, OF_THINGS, OF_SCREENS = (stems(_VOCABULARY[key]) for key in ("of_people", "of_things", "of_screens"))
LETTERED, OF_LETTERED = (stems(_VOCABULARY[key]) for key in ("lettered", "of_lettered"))
KINDS = {
    stem(word): tuple(words(f"{general} {particular}"))
    for general, particular in _VOCABULARY["kinds"].items()
    for word in words(general)
}
LAYERS = {name: frozenset(words(listed)) for name, listed in _VOCABULARY["layers"].items()}
FORMS = tuple(
    Form(name, re.compile(rf"\b(?:{form['asked']})\b", re.I), re.compile(form["found"]))
    for name, form in _VOCABULARY["forms"].items()
)
