"""Gathers the keyframes that a question may be about, and says how well each fits. No language model is used."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from sideclaw.daemon.bank import detections, embeddings, readings, search, sightings, sources
from sideclaw.daemon.bank.detections import DetectionRow
from sideclaw.daemon.bank.embeddings import Space
from sideclaw.daemon.bank.search import SearchOrder
from sideclaw.daemon.bank.sightings import Scope, Sighting
from sideclaw.daemon.recall import text_layout
from sideclaw.daemon.recall.candidates import Candidate, in_sequence
from sideclaw.daemon.recall.index import Index
from sideclaw.daemon.recall.places import ZoneFilter
from sideclaw.daemon.recall.question import Edge, Question
from sideclaw.daemon.text.words import stem, stems, words
from sideclaw.models.arrays import np
from sideclaw.models.chat import Caller
from sideclaw.models.images import WHOLE
from sideclaw.models.text import Vectors

WINDOW = 300
"""How many consecutive keyframes are scored. Any beyond these are reached only through the word and vector indexes."""
MOST_FRAMES = 3
_SHORTLIST = 40
_WORDS_WEIGHED = 100
_WORDS, _MEANING, _LOOKS = 1.0, 1.0, 8.0
"""The weights of word overlap, text embedding and image embedding. Image cosines lie in a far narrower band."""
_AS_GOOD = 0.12
"""A match whose score is within this much of the best counts as equally good."""
_UNRELATED = {Space.TEXT: 0.25, Space.IMAGE: 0.05}
"""The cosines below which things have nothing to do with each other."""
_FUSION = 10


@dataclass(frozen=True, eq=False)
class Match:
    candidate: Candidate
    detections: Sequence[DetectionRow]
    coverage: float
    """The share of the question's words in the keyframe's text, caption and labels. Rarer words count for more."""
    score: float

    @property
    def sighting(self) -> Sighting:
        return self.candidate.sighting


def retrieve(
    index: Index, question: Question, scope: Scope, place: ZoneFilter, hints: Sequence[str] = ()
) -> list[Match]:
    """The scored keyframes, in time order. `hints` are further texts that the right keyframe may show."""
    bank, phrases = index.bank, question.phrases or [question.english]
    terms = list(dict.fromkeys(word for phrase in (*phrases, *hints) for word in words(phrase)))
    meaning = index.embedder.embed([question.english])[0]
    looks = index.images.texts.embed([question.english, " ".join(phrases)]).mean(axis=0)
    window = _window(index, question, scope)
    pictures, beyond = {each.picture_id for each in window}, set[int]()
    if len(window) == WINDOW and question.edge is None:
        order = SearchOrder.OLDEST if question.counts_from_start else SearchOrder.NEWEST
        beyond.update(search.by_words(bank, scope, terms, _SHORTLIST, any_word=True))
        beyond.update(search.by_words(bank, scope, words(phrases[0]), _SHORTLIST, order=order))
        beyond.update(*embeddings.nearest(bank, scope, {Space.TEXT: meaning, Space.IMAGE: looks}, _SHORTLIST).values())
    read = readings.get(bank, pictures | beyond)
    scattered = sightings.of_pictures(bank, scope, (beyond - pictures) & read.keys())
    pool = [*in_sequence(window, read), *(Candidate(each, read[each.picture_id]) for each in scattered)]
    pool = [each for each in pool if place.covers(each.sighting.source) and index.has(each.reading)]
    pool.sort(key=lambda each: each.sighting.id)

    detected = detections.of_pictures(bank, read)
    found = {e: [d for d in detected[e.sighting.picture_id] if place.holds(e.sighting.source, d.box)] for e in pool}
    term_weights = dict.fromkeys(map(stem, terms), 1.0) | (
        {} if question.phrases else _word_weights(index, phrases[0], meaning)
    )
    coverages = _coverages({each: _stems(each, found[each]) for each in pool}, term_weights)
    of_texts, of_images = (embeddings.get(bank, space, read) for space in Space)
    # A picture with no image embedding yet gets the median score, so it is neither favoured nor left out.
    usual = float(np.median([each @ looks for each in of_images.values()])) if of_images else 0

    def match(each: Candidate) -> Match:
        picture = each.sighting.picture_id
        parts = (part.vector for part in found[each] if part.vector is not None)
        seen = max(float(part @ looks) for part in (of_images[picture], *parts)) if picture in of_images else usual
        meant = float(of_texts[picture] @ meaning) if picture in of_texts and each.is_page else 0
        return Match(each, found[each], coverages[each], _WORDS * coverages[each] + _MEANING * meant + _LOOKS * seen)

    return [match(each) for each in pool]


def best_first(matches: Sequence[Match]) -> list[Match]:
    """`matches` by score. Among those that are about as good as the best, a live source's latest comes first."""
    best = max((each.score for each in matches), default=0)

    def rank(match: Match) -> tuple[float, float]:
        wall = match.sighting.wall
        return -wall if wall is not None and match.score >= best - _AS_GOOD else 0, -match.score

    return sorted(matches, key=rank)


def ranked(question: Question, matches: Sequence[Match]) -> list[Match]:
    """`matches` in the order in which to look at them, given the question's place in time."""
    if question.edge is Edge.NOW:
        last = {each.sighting.source: each for each in matches}.values()
        return best_first([each for each in last if each.sighting.wall is not None] or list(last))
    if question.edge:
        return list(matches if question.edge is Edge.START else reversed(matches))
    if question.anchor:
        nearest = list(matches if question.anchor.after else reversed(matches))[: 2 * MOST_FRAMES]
        return best_first(nearest)
    return best_first(matches)


def fitting(matches: Sequence[Match]) -> list[Match]:
    """The matches whose score is nearer to the best than to the median, in the order given."""
    scores = [each.score for each in matches]
    least = min((max(scores) + float(np.median(scores))) / 2, max(scores) - _AS_GOOD) if scores else 0
    return [each for each in matches if each.score >= least]


def stretches(matches: Sequence[Match], among: Collection[Match]) -> list[list[Match]]:
    """The runs of a source's keyframes that are all `among` these, in time order."""
    found, open_in, among = list[list[Match]](), dict[str, list[Match]](), set(among)
    for each in matches:
        if each not in among:
            open_in.pop(each.sighting.source, None)
        elif each.sighting.source in open_in:
            open_in[each.sighting.source].append(each)
        else:
            found.append(open_in.setdefault(each.sighting.source, [each]))
    return found


def few(keyframes: Iterable[Sighting]) -> list[Sighting]:
    """The first `MOST_FRAMES` keyframes that show different pictures."""
    distinct: dict[int, Sighting] = {}
    for each in keyframes:
        distinct.setdefault(each.picture_id, each)
    return list(distinct.values())[:MOST_FRAMES]


def like_words(index: Index, text: str, scope: Scope, limit: int) -> list[int]:
    """The pictures that look like `text`, or whose words mean it, best first."""
    vectors = {Space.IMAGE: index.images.texts.embed([text])[0], Space.TEXT: index.embedder.embed([text])[0]}
    fused: dict[int, float] = {}
    for space, nearest in embeddings.nearest(index.bank, scope, vectors, limit).items():
        for rank, picture in enumerate(_related(space, nearest)):
            fused[picture] = fused.get(picture, 0) + 1 / (_FUSION + rank)
    return sorted(fused, key=lambda picture: -fused[picture])[:limit]


def like_picture(index: Index, picture: bytes, scope: Scope, limit: int, caller: Caller) -> list[int]:
    vectors = {Space.IMAGE: index.images.embed(picture, [WHOLE], caller)[0]}
    return _related(Space.IMAGE, embeddings.nearest(index.bank, scope, vectors, limit)[Space.IMAGE])


def _related(space: Space, nearest: Mapping[int, float]) -> list[int]:
    return [picture for picture, cosine in nearest.items() if cosine >= _UNRELATED[space]]


def _stems(candidate: Candidate, found: Sequence[DetectionRow]) -> frozenset[str]:
    """The stems of a keyframe's text, app and labels.

    Its caption counts only while it has no embedding. Captions are made when idle, and would favour the pictures that
    have one.
    """
    said = [text_layout.joined(candidate.lines), candidate.sighting.app or "", *(each.label for each in found)]
    is_old = not candidate.reading.embedded
    return frozenset(stems(" ".join([*said, candidate.reading.caption or "" if is_old else ""])))


def _word_weights(index: Index, sentence: str, meaning: Vectors) -> dict[str, float]:
    """A weight for each word of `sentence`: its share in the meaning.

    Filler words, which any page may have, weigh little.
    """
    said = list(dict.fromkeys(words(sentence)))[:_WORDS_WEIGHED]
    cosines = (index.embedder.embed(said) @ meaning).clip(0.01) if said else np.ones(1)
    return {stem(word): float(cosine / cosines.max()) for word, cosine in zip(said, cosines, strict=False)}


def _coverages(shown: dict[Candidate, frozenset[str]], terms: Mapping[str, float]) -> dict[Candidate, float]:
    counts = {term: sum(term in each for each in shown.values()) for term in terms}
    weights = {term: terms[term] * math.log(1 + len(shown) / max(1, count)) for term, count in counts.items()}
    whole = sum(weights.values()) or 1
    return {each: sum(weights[term] for term in weights if term in has) / whole for each, has in shown.items()}


def _window(index: Index, question: Question, scope: Scope) -> list[Sighting]:
    """Up to `WINDOW` consecutive keyframes: the earliest if the question counts from the start, and else the latest."""
    bank = index.bank
    if question.edge is Edge.NOW:
        # A quiet source's last keyframe may lie far behind those of a busy one.
        chosen = [scope.source_id] if scope.source_id else [each.id for each in sources.listed(bank)]
        return [each for one in chosen for each in sightings.latest(bank, replace(scope, source_id=one), 2)]
    forwards = question.counts_from_start or (question.anchor and question.anchor.after)
    return (sightings.earliest if forwards else sightings.latest)(bank, scope, WINDOW)
