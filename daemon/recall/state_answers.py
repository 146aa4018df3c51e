"""The answers about a thing whose states the person has shown: which it is in, since when, how long and how often."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from sideclaw.daemon.bank import sightings, sources
from sideclaw.daemon.bank.sightings import Sighting
from sideclaw.daemon.plurals import counted
from sideclaw.daemon.recall import states
from sideclaw.daemon.recall.durations import measure
from sideclaw.daemon.recall.inquiry import Answer, Inquiry
from sideclaw.daemon.recall.question import Edge, Wants
from sideclaw.daemon.recall.retrieval import few
from sideclaw.daemon.recall.states import States
from sideclaw.daemon.recall.wording import how_long, left_out, still, when_changed

_MOST_KEYFRAMES = 20_000
_JUDGED_ON_DEMAND = 16
"""How many pictures a question judges itself, if the indexer has not reached them yet."""

Stretch = tuple[str, list[Sighting]]


def from_states(inquiry: Inquiry) -> Answer | None:
    index, question = inquiry.index, inquiry.question
    for taught in states.within(states.known(index.bank), question.text, question.english):
        source = sources.find(index.bank, taught.source)
        if (
            not source
            or inquiry.scope.source_id not in (None, source.id)
            or states.is_about_another(taught, question.subject)
        ):
            continue
        if not (
            keyframes := sightings.latest(index.bank, replace(inquiry.scope, source_id=source.id), _MOST_KEYFRAMES)
        ):
            continue
        if asked := index.naming.state(question.english, taught.thing, taught.values, inquiry.caller, inquiry.spend):
            return _answer(inquiry, taught, keyframes, *asked)
    return None


def _answer(inquiry: Inquiry, taught: States, keyframes: list[Sighting], wants: Wants, value: str) -> Answer:
    question = inquiry.question
    if question.edge or (wants in (Wants.PRESENT, Wants.LOOKS) and not inquiry.scope.timed):
        keyframes = keyframes[:1] if question.edge is Edge.START else keyframes[-1:]
    judged = _judged(inquiry, taught, keyframes)
    sure = [each for each in keyframes if judged.get(each.picture_id)]
    found = [(str(key), list(run)) for key, run in groupby(sure, lambda each: judged[each.picture_id])]
    if not found:
        unlike = f"At {keyframes[-1].when} it is not clearly {' or '.join(taught.values)}. Name that frame too."
        return Answer(None, note=unlike)
    answer = _of_stretches(inquiry, taught, found, wants, value)
    if waiting := sum(each.picture_id not in judged for each in keyframes):
        return replace(answer, note=f"{answer.note} {counted(waiting, 'earlier keyframe')} not judged yet.".strip())
    return answer


def _judged(inquiry: Inquiry, taught: States, keyframes: Sequence[Sighting]) -> dict[int, str | None]:
    index, pictures = inquiry.index, list(dict.fromkeys(each.picture_id for each in reversed(keyframes)))
    judged = states.values_of(index.bank, taught, pictures)
    for picture in [each for each in pictures if each not in judged][:_JUDGED_ON_DEMAND]:
        states.judge(index, taught, picture, inquiry.caller)
    return states.values_of(index.bank, taught, pictures)


def _of_stretches(inquiry: Inquiry, taught: States, found: Sequence[Stretch], wants: Wants, value: str) -> Answer:
    now, latest = found[-1]
    own = [at for at, (each, _) in enumerate(found) if each == value]
    if wants is Wants.LOOKS or inquiry.options:
        note = f"At {latest[-1].when}." + (f" Before {latest[0].when}: {found[-2][0]}." if found[1:] else "")
        if wants is Wants.LOOKS or any(each in inquiry.options for each in taught.values):
            return Answer(now, [latest[-1]], note)
    if wants in (Wants.PRESENT, Wants.SEEN):
        shown = found[own[-1]][1][-1] if own else latest[-1]
        return Answer("Yes" if own else "No", [shown], f"At {shown.when}, it is {value if own else now}.")
    if wants is Wants.VISITS:
        return Answer(str(len(own)), few(found[at][1][0] for at in own) or [latest[-1]])
    if not own:
        return Answer(None, note=f"It was never {value}.")
    nth = -1 if inquiry.question.ordinal is None else inquiry.question.ordinal
    if not -len(own) <= nth < len(own):
        return Answer(None, note=f"It was {value} {counted(len(own), 'time')}.")
    at = own[nth]
    bank, keyframes = inquiry.index.bank, found[at][1]
    first, last = keyframes[0], keyframes[-1]
    before, ended = found[at - 1][1][-1] if at else None, found[at + 1][1][0] if found[at + 1 :] else None
    if wants is Wants.ARRIVAL:
        return Answer(when_changed(bank, first, before), [first])
    if wants is Wants.DEPARTURE:
        if ended:
            return Answer(when_changed(bank, ended, last), [last, ended])
        return Answer(None, note=still(bank, last, value))
    duration = measure(bank, sightings.ranges(bank, keyframes), before, ended)
    return Answer(how_long(duration), [first], f"From {first.when}.{left_out(duration)}")
