"""The answers that the local vision model gives, from at most three pictures.

It agrees to whatever it is asked, so it is asked only once a picture is known to show what the question takes for
granted.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from sideclaw.daemon.bank import sightings
from sideclaw.daemon.bank.sightings import Sighting
from sideclaw.daemon.recall.crops import Crop, crops, in_order, is_tracked
from sideclaw.daemon.recall.durations import measure
from sideclaw.daemon.recall.inquiry import Answer, Inquiry
from sideclaw.daemon.recall.looking import Glance, cropped, on_page
from sideclaw.daemon.recall.prompts import PROMPTS
from sideclaw.daemon.recall.question import OF_TEXT, Wants
from sideclaw.daemon.recall.retrieval import MOST_FRAMES, few, fitting, stretches
from sideclaw.daemon.recall.wording import how_long, left_out, still, when_changed

_SURE, _GOOD_ENOUGH, _MADE_UP = 0.8, 0.6, 0.3
"""Thresholds on the model's confidence.

From `_SURE` no host is asked, from `_GOOD_ENOUGH` no other picture is looked at, and below `_MADE_UP` the answer is
dropped.
"""
_CLEARLY_THERE, _FOR_EACH_TRY = 1.0, 0.4
"""Log odds. The more pictures are tried, the likelier one passes by chance, so the bar rises."""
_ALTERNATIVES = 3
_OF_THINGS = (Wants.LOOKS, Wants.WEARING, Wants.DOING, Wants.NEAR, Wants.WHO, Wants.WHAT)
"""Questions whose answer names something in the picture, so that the image embedder can choose among the best few."""
_OF_PRESENCE = (Wants.SEEN, Wants.PRESENT, Wants.ARRIVAL, Wants.DEPARTURE, Wants.DURATION, Wants.VISITS)


def by_words(inquiry: Inquiry) -> Answer | None:
    """Whether and when something was in view whose name stands in the picture. No model need look."""
    question = inquiry.question
    if question.wants not in _OF_PRESENCE or not question.subject or question.subject.name:
        return None
    seen = next((each for each in in_order(inquiry) if each.candidate.reads(str(question.subject))), None)
    return _timed(inquiry, seen.sighting) if seen else None


def by_sight(inquiry: Inquiry) -> Answer:
    question, glances = inquiry.question, list[tuple[Glance, Crop, float]]()
    for tried, crop in enumerate(islice(crops(inquiry), MOST_FRAMES)):
        with suppress(OSError):
            whole = inquiry.picture(crop.keyframe)
            if (presence := _least(_presences(inquiry, crop, whole))) <= tried * _FOR_EACH_TRY:
                continue
            if question.wants in _OF_PRESENCE and question.subject:
                return _timed(inquiry, crop.keyframe) or Answer(None, sure=False)
            glance = _glance(inquiry, crop, cropped(whole, crop.box))
            if glance and (glance.confidence >= _MADE_UP or inquiry.options):
                glances.append((glance, crop, presence))
                if glance.confidence >= _GOOD_ENOUGH or glances[1:] or question.wants is Wants.WHERE:
                    break
    if not glances:
        return Answer(None, sure=False)
    glance, crop, presence = max(glances, key=lambda each: each[0].confidence)
    others = (each.sighting for each in fitting(in_order(inquiry)))
    evidence = few([crop.keyframe, *(each[1].keyframe for each in glances), *others])
    answer = Answer(glance.text, evidence, "", glance.confidence >= _SURE and presence >= _CLEARLY_THERE, True)
    if question.wants is not Wants.WHERE:
        return answer
    zones = inquiry.place.names(crop.keyframe.source, crop.found.box) if crop.found else []
    return replace(answer, note=f"Last seen on {', '.join([crop.keyframe.source, *zones])} at {crop.keyframe.when}.")


def _least(presences: Iterator[float]) -> float:
    """The lowest of `presences`, capped at `_CLEARLY_THERE`. Each costs a call, so it stops at the first failure."""
    least = _CLEARLY_THERE
    while least > 0 and (presence := next(presences, None)) is not None:
        least = min(least, presence)
    return least


def _presences(inquiry: Inquiry, crop: Crop, whole: bytes) -> Iterator[float]:
    """The log odds that each thing which the question assumes is in the view."""
    question, spotter, picture = inquiry.question, inquiry.spotter(crop.keyframe), cropped(whole, crop.box)
    if question.wants in OF_TEXT:
        # What OCR read has been searched. Only lettering that it missed is left.
        yield (0 if crop.page else spotter.thing(PROMPTS["lettering"], picture))
    is_named = crop.page and any(map(crop.page.reads, question.phrases))
    if question.subject and crop.found:
        yield _CLEARLY_THERE * (inquiry.classes.exact or spotter.is_like(question.subject, crop.found, whole))
    elif question.subject and not is_named:
        yield spotter.shows(question.subject, picture, crop.parts)
    if question.part and not is_named:
        yield spotter.has(question.part, crop.found, whole) if crop.found else spotter.thing(question.part, picture)
    if question.premise:
        yield spotter.claim(question.premise, picture)


def _glance(inquiry: Inquiry, crop: Crop, picture: bytes) -> Glance | None:
    question, looker = inquiry.question, inquiry.spotter(crop.keyframe).looker
    if question.wants in (Wants.WHERE, Wants.EVENTS) and not inquiry.options:
        name = "whereabouts" if question.wants is Wants.WHERE and is_tracked(inquiry) else question.wants
        asking, opening = (PROMPTS[f"{name}{e}"].format(thing=question.subject) for e in ("", "_opening"))
        return looker.glance(asking, picture, (), opening)
    english = inquiry.names.plain(question.english)
    asking = english if inquiry.options else PROMPTS["glance"].format(question=english)
    glance = looker.glance(on_page(crop.page, asking) if crop.page else asking, picture, inquiry.options)
    is_open = question.wants in _OF_THINGS and not (crop.page or inquiry.options)
    if not (glance and is_open and glance.confidence < _SURE) or glance.text.lower() in ("yes", "no"):
        return glance
    others = looker.alternatives(asking, picture, glance, _ALTERNATIVES)
    best = inquiry.spotter().likeliest([glance, *others], picture)
    return replace(best, confidence=max(best.confidence, glance.confidence))


def _timed(inquiry: Inquiry, seen: Sighting) -> Answer | None:
    """Answer whether or when a thing was in view that the detector does not know.

    It counts as in view for as long as keyframes show its name, or look about as much like it as the best does.
    """
    bank, wants, thing = inquiry.index.bank, inquiry.question.wants, str(inquiry.question.subject)
    if wants in (Wants.SEEN, Wants.PRESENT):
        return Answer("Yes", [seen], f"At {seen.when}.")
    matches = [each for each in inquiry.matches if each.sighting.source == seen.source]
    runs = stretches(matches, [each for each in matches if each.candidate.reads(thing)] or fitting(matches))
    if not (run := next((each for each in runs if any(match.sighting == seen for match in each)), None)):
        return None
    first, last = run[0].sighting, run[-1].sighting
    before = next((each.sighting for each in reversed(matches) if each.sighting.id < first.id), None)
    gone = next((each.sighting for each in matches if each.sighting.id > last.id), None)
    match wants:
        case Wants.VISITS:
            return Answer(str(len(runs)), few(each[0].sighting for each in runs), sure=False)
        case Wants.ARRIVAL:
            return Answer(when_changed(bank, first, before), [first])
        case Wants.DURATION:
            duration = measure(bank, sightings.ranges(bank, [each.sighting for each in run]), before, gone)
            return Answer(how_long(duration), [first], f"From {first.when}.{left_out(duration)}")
    if gone:
        return Answer(when_changed(bank, gone, last), [last, gone])
    return Answer(None, note=still(bank, last, "in view"))
