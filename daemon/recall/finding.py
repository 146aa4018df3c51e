"""Gathers the keyframes that a question may be about, and says how well each fits. No language model is used."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from sideclaw.daemon.bank import embeddings, readings, search, sightings, sources
from sideclaw.daemon.bank.search import Order
from sideclaw.daemon.bank.sightings import Scope
from sideclaw.daemon.recall.candidates import Candidate, in_sequence
from sideclaw.daemon.recall.index import Index
from sideclaw.daemon.recall.question import Edge, Question
from sideclaw.daemon.recall.words import FILLER, KINDS, LETTERED, OF_LETTERED, OF_SCREENS, stem
from sideclaw.models.text import Embedder

WINDOW = 300
"""How many keyframes are followed one by one. Those beyond are reached through the index."""
_SHORTLIST = 40
_COMPARED_WORDS = 1500
_SYNONYM = 0.72
"""The cosine from which two words name the same thing. A cat and a dog are just below it."""
_TEXT_BONUS = 0.15
_ROLE_WEIGHT = 0.2


@dataclass(frozen=True)
class Fit:
    candidate: Candidate
    coverage: float
    """The share of the question's words that it shows, the rarer ones counting for more."""
    score: float
    has_subject: bool


def find(index: Index, question: Question, scope: Scope, hints: Sequence[str] = ()) -> list[Fit]:
    """In time order. `hints` are further words that the right keyframe may show."""
    bank, terms = index.bank, list(dict.fromkeys([*question.terms, *hints]))
    vector = index.embedder.embed([question.wording])[0]
    window = _window(index, question, scope)
    pictures = {each.picture_id for each in window}
    beyond: set[int] = set()
    if len(window) == WINDOW and question.edge is None and question.occasion is None:
        beyond.update(search.by_words(bank, scope, _with_kinds(terms), _SHORTLIST, any_word=True))
        beyond.update(search.by_words(bank, scope, question.subject, _SHORTLIST))
        beyond.update(embeddings.nearest(bank, scope, vector, _SHORTLIST))
    read = readings.get(bank, pictures | beyond)
    scattered = sightings.of_pictures(bank, scope, (beyond - pictures) & read.keys())
    pool = [*in_sequence(window, read), *(Candidate(each, read[each.picture_id]) for each in scattered)]
    pool.sort(key=lambda each: each.sighting.id)

    wanted = list(dict.fromkeys([*terms, *question.subject]))
    alike = synonyms(index.embedder, wanted, (word for each in reversed(pool) for word in sorted(each.words)))
    showing = {term: {each for each in pool if any(map(each.shows, alike[term]))} for term in wanted}
    _count_lettering(question, pool, showing)
    weights = {term: _weight(term) * math.log(1 + len(pool) / len(showing[term])) for term in terms if showing[term]}
    cosines = embeddings.cosines(bank, read.keys(), vector)

    def fit(each: Candidate) -> Fit:
        coverage = sum(weights[term] for term in weights if each in showing[term]) / (sum(weights.values()) or 1)
        score = (
            coverage + cosines.get(each.sighting.picture_id, 0) + _TEXT_BONUS * (question.reads and bool(each.lines))
        )
        # A caption may call a thing by any of its words; a page was read in full, so it must have the main one.
        needed = question.subject[-1:] if each.is_page else question.subject
        has_subject = not needed or any(each in showing[word] for word in needed)
        return Fit(each, coverage, score, has_subject and all(map(each.shows, question.names)))

    return [fit(each) for each in pool]


def synonyms(embedder: Embedder, terms: Sequence[str], seen: Iterable[str]) -> dict[str, set[str]]:
    """For each term: itself, the things of its kind, and the words in `seen` that mean the same."""
    offered = [word for word in dict.fromkeys(seen) if word.isalpha() and len(word) > 2 and word not in FILLER]
    del offered[_COMPARED_WORDS:]
    cosines = embedder.embed(terms) @ embedder.embed(offered).T
    return {
        term: {*_with_kinds([term]), *(word for word, cosine in zip(offered, row, strict=True) if cosine >= _SYNONYM)}
        for term, row in zip(terms, cosines, strict=True)
    }


def _count_lettering(question: Question, pool: Sequence[Candidate], showing: dict[str, set[Candidate]]) -> None:
    """A scene with lettering shows the sign that is asked about, if it shows one of any other things that are named."""
    if not question.subject or stem(question.subject[-1]) not in LETTERED:
        return
    sign = [word for word in question.subject if stem(word) in LETTERED | OF_LETTERED]
    others = [showing.get(word, set()) for word in (*question.subject, *question.context) if word not in sign]
    bearing = set().union(*others) if others else pool
    for word in sign:
        showing[word].update(each for each in bearing if each.has_lettering)


def _weight(term: str) -> float:
    """A screen that has the word "title" or "message" is seldom the one with the title or the message."""
    return _ROLE_WEIGHT if stem(term) in OF_SCREENS else 1


def _with_kinds(terms: Collection[str]) -> list[str]:
    return [word for term in terms for word in KINDS.get(stem(term), (term,))]


def _window(index: Index, question: Question, scope: Scope) -> list[sightings.Sighting]:
    """The keyframes at the end of time that the question counts from; from its subject on, if that is further in."""
    bank = index.bank
    if question.edge is Edge.NOW:
        # A quiet source's last keyframe may lie far behind those of a busy one.
        chosen = [scope.source_id] if scope.source_id else [each.id for each in sources.listed(bank)]
        return [each for one in chosen for each in sightings.latest(bank, replace(scope, source_id=one), 2)]
    forwards = question.edge is Edge.START or (question.occasion is not None and question.occasion >= 0)
    take = sightings.earliest if forwards else sightings.latest
    window = take(bank, scope, WINDOW)
    if question.occasion is None or len(window) < WINDOW:
        return window
    order = Order.OLDEST if forwards else Order.NEWEST
    pictures = search.by_words(bank, scope, _with_kinds(question.subject), WINDOW, any_word=True, order=order)
    if not (seen := sightings.of_pictures(bank, scope, pictures, first=forwards)):
        return window
    # One keyframe more, so that the first has one before it and the last one after it.
    if forwards:
        return take(bank, replace(scope, after_id=max(scope.after_id, seen[0].id - 2)), WINDOW)
    return take(bank, replace(scope, before_id=min(scope.before_id, seen[-1].id + 2)), WINDOW)
