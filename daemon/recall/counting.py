"""The answers that tracks give: whether, how many, when and for how long. Times come from the clock."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from sideclaw.daemon.bank import sightings
from sideclaw.daemon.plurals import counted
from sideclaw.daemon.recall.inquiry import Answer, Inquiry
from sideclaw.daemon.recall.question import Edge, Wants
from sideclaw.daemon.recall.retrieval import MOST_FRAMES, few
from sideclaw.daemon.recall.showing import is_of_a_screen
from sideclaw.daemon.recall.subjects import Group
from sideclaw.daemon.recall.tracks import Track
from sideclaw.daemon.recall.wording import how_long, left_out, stay, when_changed
from sideclaw.models.images import SURE

OF_TRACKS = (
    *(Wants.SEEN, Wants.PRESENT, Wants.COUNT, Wants.FEWEST),
    *(Wants.VISITS, Wants.ARRIVAL, Wants.DEPARTURE, Wants.DURATION),
)
_OTHERS_NAMED = 3


def from_tracks(inquiry: Inquiry) -> Answer | None:
    """The answer that tracks give, or None if the detector cannot tell.

    Finding no person, animal or vehicle is an answer. Finding no other thing is not, since small things are often
    missed.
    """
    question = inquiry.question
    if question.wants not in OF_TRACKS or not question.subject or not inquiry.classes.labels:
        return None
    found, untold = matching(inquiry)
    if not any(each.is_clear for each in found):
        missed = f"Nothing was like {name}." if (name := question.subject.name) else f"No {question.subject} was found."
        is_trusted = question.subject.group is not Group.THING and not _is_of_screens(inquiry)
        return Answer(None, note=untold or missed, sure=not untold) if is_trusted else None
    if question.wants is Wants.COUNT and question.subject.group is Group.THING and not all(e.is_clear for e in found):
        return None
    if question.wants in (Wants.COUNT, Wants.FEWEST):
        answer = _count(inquiry, found)
    elif not (chosen := at_its_time(inquiry, [each for each in found if each.is_clear])):
        answer = Answer(None, note=f"Last seen at {found[-1].points[-1].sighting.when}.")
    elif question.wants in (Wants.SEEN, Wants.PRESENT):
        others = f", and {len(chosen) - 1} more" * (len(chosen) > 1)
        evidence = few(each.best.sighting for each in reversed(chosen))
        answer = Answer("Yes", evidence, f"{_called(inquiry, chosen[-1])}, {stay(chosen[-1])}{others}.")
    else:
        answer = _timed(inquiry, chosen)
    return replace(answer, note=f"{answer.note} {untold}".strip())


def matching(inquiry: Inquiry) -> tuple[list[Track], str]:
    """The tracks that fit the subject's description, and a remark about any that could not be judged."""
    subject, found = inquiry.question.subject, inquiry.found.tracks
    if inquiry.classes.exact or not subject:
        return found, ""
    spotter = inquiry.spotter()
    verdicts = {each: spotter.settled(subject, each.best.detection.label, each.best.detection.vector) for each in found}
    unsettled = [each for each in reversed(found) if verdicts[each] is None]
    for each in unsettled[:MOST_FRAMES]:
        with suppress(OSError):
            seen = each.best.sighting
            verdicts[each] = inquiry.spotter(seen).is_like(subject, each.best.detection, inquiry.picture(seen))
    untold = sum(each is None for each in verdicts.values())
    remark = f'Of {untold} more, it cannot tell whether "{subject.called}" fits. Give a shorter time.' * bool(untold)
    return [each for each in found if verdicts[each]], remark


def at_its_time(inquiry: Inquiry, found: Sequence[Track]) -> list[Track]:
    """The tracks that the question picks by an ordinal, or by asking about the start, the end or the present."""
    question = inquiry.question
    if (nth := question.ordinal) is not None:
        return [found[nth]] if -len(found) <= nth < len(found) else []
    if question.edge is Edge.NOW or (question.wants is Wants.PRESENT and not question.time):
        # A recording has no present, so there "is" asks about all of it.
        return [e for e in found if e.departure is None or (e.arrival.wall is None and question.edge is None)]
    if question.edge is Edge.END:
        return sorted(found, key=lambda each: each.points[-1].sighting.id)[-1:]
    return list(found[:1] if question.edge else found)


def _count(inquiry: Inquiry, found: Sequence[Track]) -> Answer:
    """How many were in view at once."""
    question, bank = inquiry.question, inquiry.index.bank
    counts = Counter(point.sighting for each in found for point in each.points if point.detection.score >= SURE)
    keyframes = sorted(counts, key=lambda each: each.id)
    last = keyframes[-1]
    if question.wants is Wants.FEWEST:
        within = replace(inquiry.scope, source_id=last.source_id, after_id=keyframes[0].id, before_id=last.id)
        keyframes += [each for each in sightings.latest(bank, within, len(keyframes) + 1) if each not in counts]
    elif question.edge is Edge.NOW and sightings.beside(bank, last.source_id, last.id, later=True):
        return Answer(None, note=f"The last was seen at {last.when}.")
    elif question.edge or question.ordinal in (0, -1):
        keyframes = [keyframes[0] if question.edge is Edge.START or question.ordinal == 0 else last]
    elif last.wall is not None and not question.time:
        keyframes = [last]
    number = (min if question.wants is Wants.FEWEST else max)(counts[each] for each in keyframes)
    showing = few(each for each in keyframes if counts[each] == number)
    return Answer(str(number), showing, f"At once, at {showing[0].when}.")


def _timed(inquiry: Inquiry, found: Sequence[Track]) -> Answer:
    wants, scope = inquiry.question.wants, inquiry.scope
    if wants is Wants.DURATION:
        track, last = found[-1], found[-1].points[-1].sighting
        evidence = few([track.best.sighting, track.arrival, track.departure or last])
        note = f"{_called(inquiry, track)}, {stay(track)}.{left_out(track.duration)}"
        return Answer(how_long(track.duration), evidence, note + _others([stay(each) for each in found[:-1]]))
    moments = {each: each.departure if wants is Wants.DEPARTURE else each.arrival for each in found}
    inside = {each: moment for each, moment in moments.items() if moment and scope.holds(moment)}
    if not inside:
        return Answer(None, note=f"{_called(inquiry, found[-1])} was in view {stay(found[-1])}.")
    if wants is Wants.VISITS:
        number = f"{'' if inquiry.found.whole else 'At least '}{len(inside)}"
        return Answer(number, few(each.best.sighting for each in inside), "Whoever came back is counted again.")
    *earlier, (track, moment) = sorted(inside.items(), key=lambda each: each[1].id)
    evidence = few([track.points[-1].sighting, moment] if wants is Wants.DEPARTURE else [moment, track.best.sighting])
    before = sightings.beside(inquiry.index.bank, moment.source_id, moment.id, later=False)
    note = _others([f"at {each.when}" for _, each in earlier]).strip()
    return Answer(when_changed(inquiry.index.bank, moment, before), evidence, note)


def _called(inquiry: Inquiry, track: Track) -> str:
    name = inquiry.question.subject and inquiry.question.subject.name
    return name[0].upper() + name[1:] if name else f"A {track.label}"


def _others(times: Sequence[str]) -> str:
    rest = f", and {counted(len(times) - _OTHERS_NAMED, 'earlier time')}" * (len(times) > _OTHERS_NAMED)
    return f" Also {'; '.join(times[-_OTHERS_NAMED:])}{rest}." * bool(times)


def _is_of_screens(inquiry: Inquiry) -> bool:
    """Whether the latest keyframe in scope is of a screen. The detector does not run on screens."""
    latest = sightings.latest(inquiry.index.bank, inquiry.scope, 1)
    return any(is_of_a_screen(inquiry.index.bank, each.picture_id) for each in latest)
