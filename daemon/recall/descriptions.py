"""Tells what a picture can show of a description.

An image embedder scores how typical a picture is of some words. No picture is typical of "visitor", so such a word
fails the check of a description just as "firefighter" does where there is none. Only a language model knows which of
the two has a look of its own.
"""

from dataclasses import replace

from sideclaw.daemon.recall.crops import is_tracked
from sideclaw.daemon.recall.inquiry import Inquiry
from sideclaw.daemon.recall.question import OF_TEXT, Wants
from sideclaw.daemon.recall.subjects import Subject

_OF_EXISTENCE = (Wants.SEEN, Wants.PRESENT, Wants.COUNT, Wants.FEWEST, Wants.VISITS)
"""These ask whether the description fits anyone. That a person came does not answer "Was there an intruder?"."""


def visible_subject(inquiry: Inquiry) -> Subject | None:
    """The subject without the words that no picture can show. None if its description is to stand."""
    question, subject = inquiry.question, inquiry.question.subject
    if not subject or subject.name or question.wants in (*_OF_EXISTENCE, *OF_TEXT, Wants.SAID):
        return None
    if inquiry.classes.exact or not is_tracked(inquiry):
        return None
    # Among several people, one who does look like a courier is the likeliest to be meant.
    spotter, found = inquiry.spotter(), (each.best.detection for each in inquiry.found.tracks)
    if any(spotter.settled(subject, each.label, each.vector) for each in found):
        return None
    shown = inquiry.index.language.visible(subject.words, inquiry.caller, inquiry.spend)
    # Only a bare noun or fewer words leave something out. Any other wording spells out the look that it does have.
    if shown == subject.words or len(shown.split()) >= max(2, len(subject.words.split())):
        return None
    return replace(subject, words="" if shown == subject.group else shown)
