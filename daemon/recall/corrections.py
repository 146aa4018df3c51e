"""Applies the person's corrections: each holds for the same question in any words, and for similar frames."""

from collections import Counter
from dataclasses import replace

from sideclaw.daemon.bank import detections, exemplars, sightings, transcripts
from sideclaw.daemon.bank.exemplars import Exemplar
from sideclaw.daemon.bank.memories import MemoryKind
from sideclaw.daemon.bank.sightings import Sighting
from sideclaw.daemon.bank.transcripts import Said
from sideclaw.daemon.recall import text_layout
from sideclaw.daemon.recall.crops import keyframes_for
from sideclaw.daemon.recall.inquiry import Answer, Inquiry
from sideclaw.daemon.recall.likeness import changed_share, thumbnail
from sideclaw.daemon.recall.question import Question, Wants
from sideclaw.daemon.recall.tracks import CLEAR
from sideclaw.daemon.skills.trials import agrees
from sideclaw.daemon.text.words import mentions, stems, words
from sideclaw.models.arrays import np
from sideclaw.models.images import WHOLE, Box, area

NOT_SEEN = "not seen"
_RELATED = 0.3
"""The cosine of two questions below which no model is asked whether they are the same."""
_MOST_COMPARED = 3
_SAME, _SAME_IF_READ_ALIKE = 0.5, 0.05
_SAME_VIEW, _SAME_SUBJECT = 0.92, 0.88
_UNCHANGED, _MOVED = 0.01, 0.25
"""If the share of a picture that differs lies between these, something in a still view has changed.

That may be the very thing that is asked about, so the correction does not hold.
"""
_OF_ITS_LOOKS = (Wants.COLOUR, Wants.LOOKS, Wants.WEARING)
_OF_ALL_FRAMES = (Wants.VISITS, Wants.ARRIVAL, Wants.DEPARTURE, Wants.DURATION, Wants.EVENTS)


def example(inquiry: Inquiry, wrong: Answer, right: str) -> tuple[Exemplar, Sighting | Said] | None:
    """The exemplar that records a correction, and the keyframe or utterance that it is tied to.

    None if nothing is left to tie it to. Raises OSError for a picture that is gone.
    """
    if not (moment := _rested_on(inquiry, wrong)):
        return None
    picture_id, said = (None, moment.id) if isinstance(moment, Said) else (moment.picture_id, None)
    # The answer may itself have been a correction, and the mistake is then the one that it mended.
    earlier = exemplars.listed(inquiry.index.bank, MemoryKind.CORRECTION)
    own = (each for each in earlier if (each.picture_id, each.details["said"]) == (picture_id, said))
    mended = [each.details["wrong"] for each in own if each.value == wrong.text]
    mistake = mended[-1] if mended else wrong.text or NOT_SEEN
    details = {"wrong": mistake, "gist": _gist(inquiry.question), "span": _span(inquiry), "said": said}
    made = Exemplar(moment.source, picture_id, inquiry.question.english, right, WHOLE, np.empty(0, np.float32), details)
    if isinstance(moment, Said):
        return made, moment
    box, picture = _subject_in(inquiry, moment), inquiry.picture(moment)
    looks = {"labels": _labels(inquiry, moment), "written": mentions(_text(inquiry, moment), right)}
    vector = inquiry.spotter().vector(picture, box)
    return replace(made, box=box, vector=vector, details=details | looks, thumbnail=thumbnail(picture)), moment


def corrected(inquiry: Inquiry, answer: Answer) -> Answer:
    """The answer that a stored correction gives to `inquiry`, or else `answer` itself."""
    index, asked = inquiry.index, inquiry.question.english
    kept = exemplars.listed(index.bank, MemoryKind.CORRECTION)
    span = _span(inquiry) if kept else None
    # For other keyframes, a correction only replaces the same mistake, since any other answer may be right there.
    kept = [e for e in kept if e.details["span"] == span or _is_repeated(answer, e.details["wrong"])]
    if not kept:
        return answer
    meaning, *meanings = index.embedder.embed([asked, *(each.subject for each in kept)])
    related = {each: cosine for each, own in zip(kept, meanings, strict=True) if (cosine := own @ meaning) >= _RELATED}
    nearest = sorted(related, key=lambda each: (each.details["span"] != span, -related[each]))[:_MOST_COMPARED]
    for each in sorted(nearest, key=lambda each: (each.details["span"] != span, -each.memory)):
        same: list[Sighting | Said] = [*sightings.of_pictures(index.bank, inquiry.scope, [each.picture_id or 0])]
        same += transcripts.get(index.bank, [each.details["said"] or 0])
        moment = same[0] if same and each.details["span"] == span else _like(inquiry, answer, each)
        if moment and _asks_the_same(inquiry, each):
            mended = Answer(None, note=f"As you corrected it, in memory {each.memory}.")
            if words(each.value) == words(NOT_SEEN):
                return mended
            mended = replace(mended, text=each.value, memory=each.memory)
            return replace(mended, said=[moment]) if isinstance(moment, Said) else replace(mended, evidence=[moment])
    return answer


def _asks_the_same(inquiry: Inquiry, correction: Exemplar) -> bool:
    """Whether the question is the one that was corrected. The model needs to be less sure if both were read alike."""
    asked = inquiry.question.english
    if words(asked) == words(correction.subject):
        return True
    least = _SAME_IF_READ_ALIKE if _gist(inquiry.question) == correction.details["gist"] else _SAME
    return inquiry.index.naming.same(asked, correction.subject, inquiry.caller, inquiry.spend) >= least


def _gist(question: Question) -> str:
    said = " ".join(stems(" ".join([*question.phrases, question.subject.name if question.subject else ""])))
    return f"{question.wants} {question.ordinal} {question.edge} {said}"


def _like(inquiry: Inquiry, answer: Answer, correction: Exemplar) -> Sighting | Said | None:
    """The keyframe or utterance that `answer` rests on, if the correction holds for it."""
    if isinstance(keyframe := _rested_on(inquiry, answer), Said):
        return keyframe if keyframe.id == correction.details["said"] else None
    if not keyframe or correction.details["said"]:
        return None
    if keyframe.picture_id == correction.picture_id:
        return keyframe
    is_elsewhere = inquiry.scope.views is not None and keyframe.source.casefold() != correction.source.casefold()
    if is_elsewhere or inquiry.question.wants in _OF_ALL_FRAMES:
        return None
    if correction.details["written"] and not mentions(_text(inquiry, keyframe), correction.value):
        return None
    try:
        box, picture = _subject_in(inquiry, keyframe), inquiry.picture(keyframe)
    except OSError:
        return None
    cosine = inquiry.spotter().vector(picture, box) @ correction.vector
    if WHOLE not in (box, correction.box):
        return keyframe if cosine >= _SAME_SUBJECT else None
    has_changed = _UNCHANGED < changed_share(thumbnail(picture), correction.thumbnail) < _MOVED
    is_like = cosine >= _SAME_VIEW and not has_changed and _labels(inquiry, keyframe) == correction.details["labels"]
    return keyframe if is_like else None


def _is_repeated(answer: Answer, wrong: str) -> bool:
    return agrees(answer.text, wrong) and agrees(wrong, answer.text or NOT_SEEN)


def _rested_on(inquiry: Inquiry, answer: Answer) -> Sighting | Said | None:
    if answer.said or answer.evidence:
        return answer.said[0] if answer.said else answer.evidence[0]
    said, keyframes = transcripts.latest(inquiry.index.bank, inquiry.scope, 1), keyframes_for(inquiry)
    return said[0] if said and (inquiry.question.wants is Wants.SAID or not keyframes) else next(iter(keyframes), None)


def _span(inquiry: Inquiry) -> list[int]:
    """The ids of the first and last keyframe, and of the first and last utterance, in the question's scope."""
    ends = (sightings.earliest, sightings.latest, transcripts.earliest, transcripts.latest)
    return [next((each.id for each in end(inquiry.index.bank, inquiry.scope, 1)), 0) for end in ends]


def _subject_in(inquiry: Inquiry, keyframe: Sighting) -> Box:
    """The box to compare: the subject's own for a question about its looks, which hold anywhere, and else the whole."""
    found = detections.of_pictures(inquiry.index.bank, [keyframe.picture_id])[keyframe.picture_id]
    own = [
        each.box for each in found if inquiry.question.wants in _OF_ITS_LOOKS and each.label in inquiry.classes.labels
    ]
    return max(own, key=area, default=WHOLE)


def _labels(inquiry: Inquiry, keyframe: Sighting) -> dict[str, int]:
    found = detections.of_pictures(inquiry.index.bank, [keyframe.picture_id], CLEAR)[keyframe.picture_id]
    return dict(Counter(each.label for each in found))


def _text(inquiry: Inquiry, keyframe: Sighting) -> str:
    reading = inquiry.index.reading(keyframe.picture_id)
    return text_layout.joined(text_layout.legible(reading.lines)) if reading else ""
