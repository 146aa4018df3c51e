"""The lists of `vocabulary.toml`, and which words of a description count for a word of a condition."""

import tomllib
from importlib.resources import files

from sideclaw.daemon.recall import words as of_questions
from sideclaw.daemon.recall.words import stem, stems

_VOCABULARY = tomllib.loads(files(__package__).joinpath("vocabulary.toml").read_text("utf-8"))
_KINDS = {word: stems(particular) for general, particular in _VOCABULARY["kinds"].items() for word in stems(general)}
_PERSON = stem("person")

PRESENCE, PREPOSITIONS, PLACES, ROOMS, OF_TEXT = (
    stems(_VOCABULARY[key]) for key in ("presence", "prepositions", "places", "rooms", "of_text")
)


def meanings(word: str) -> frozenset[str]:
    """Stems. A "woman" is a "person", but a "person" is not known to be a "woman"."""
    root = stem(word)
    listed = set(map(stem, of_questions.KINDS.get(root, ())))
    if {"man", "woman"} <= listed:
        return frozenset({root, *listed, *_KINDS[_PERSON]})
    return frozenset({root, *(listed - {_PERSON}), *_KINDS.get(root, ())})


def is_kind(word: str) -> bool:
    return stem(word) in of_questions.KINDS or stem(word) in _KINDS
