"""Finds the pictures with a thing or a state that the person has named. No model runs."""

from sideclaw.daemon.bank import embeddings, exemplars, tracks
from sideclaw.daemon.bank.bank import Bank
from sideclaw.daemon.bank.embeddings import Space
from sideclaw.daemon.bank.sightings import Scope
from sideclaw.daemon.recall import states
from sideclaw.daemon.recall.names import Name, Names
from sideclaw.daemon.recall.subjects import kin
from sideclaw.daemon.text.words import mentions

_MOST_POINTS = 5000


def named_pictures(bank: Bank, words: str, scope: Scope, limit: int) -> list[int]:
    """The ids of the pictures that show a thing or a state which `words` name, latest first."""
    names, found = Names.load(bank), set[int]()
    for name in names.within(words):
        found.update(_with(bank, names, name, scope, limit))
    for taught in states.within(states.known(bank), words):
        said = [each for each in taught.values if mentions(words, each)]
        # "Not running" is not also "running".
        meant = [each.memory for each in taught.examples if each.value == max(said, key=len, default=None)]
        found.update(exemplars.pictures_like(bank, scope, meant, limit))
    return sorted(found, reverse=True)[:limit]


def _with(bank: Bank, names: Names, name: Name, scope: Scope, limit: int) -> list[int]:
    points = tracks.within(bank, scope, kin([name.what]), _MOST_POINTS) if name.is_detected else []
    found = [
        e.sighting.picture_id
        for e in points
        if e.detection.vector is not None and names.fits(name.text, e.detection.vector)
    ]
    near = embeddings.nearest(bank, scope, {Space.IMAGE: name.examples[-1]}, limit)[Space.IMAGE]
    wholes = embeddings.get(bank, Space.IMAGE, near)
    return found + [picture for picture, vector in wholes.items() if names.fits(name.text, vector)]
