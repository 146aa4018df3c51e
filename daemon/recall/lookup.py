"""The answers that the index gives by itself: quoted text, a price or an address, a count, a time."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sideclaw.daemon.recall import choosing, layout
from sideclaw.daemon.recall.finding import WINDOW, Fit
from sideclaw.daemon.recall.question import Question, Wants
from sideclaw.daemon.recall.words import FILLER, KINDS, NUMBERS, OF_SCREENS, stem, stems, words

_COUNTS = NUMBERS | {"a": 1, "an": 1, "single": 1}
_ADJECTIVES = 3
_WORDS_OF_A_SENTENCE = 4


@dataclass(frozen=True)
class Found:
    text: str
    fits: Sequence[Fit]
    """What it rests on, best first."""


def look_up(question: Question, fits: Sequence[Fit], eligible: Sequence[Fit]) -> Found | None:
    """`fits` are all candidates in time order, and `eligible` those at the right time with the subject, best first."""
    if question.wants in (Wants.FEWEST, Wants.MOST):
        return _extreme(question, eligible)
    if question.wants in (Wants.TIMES, Wants.MOMENT):
        return None if eligible[0].candidate.is_page else _occasions(question, fits, eligible[0])
    if question.form:
        return _form(question, eligible)
    if question.layer:
        return _layer(question, question.layer, fits, eligible)
    return _quote(question, eligible) if question.wants is Wants.QUOTE else None


def _extreme(question: Question, eligible: Sequence[Fit]) -> Found | None:
    counts = {fit: count for fit in eligible if (count := _count(question, fit.candidate.reading.caption or ""))}
    if not counts:
        return None
    best = (min if question.wants is Wants.FEWEST else max)(counts.values())
    return Found(str(best), [fit for fit, count in counts.items() if count == best])


def _count(question: Question, caption: str) -> int | None:
    """The number before the caption's first mention of the subject, as in "two plastic bottles"."""
    things = {stem(word) for term in question.subject for word in KINDS.get(stem(term), (term,))}
    said = words(caption)
    place = next((place for place, word in enumerate(said) if stem(word) in things), 0)
    for word in reversed(said[max(0, place - _ADJECTIVES - 1) : place]):
        if word in _COUNTS:
            return int(_COUNTS[word])
        if word in FILLER:
            break
    return None


def _occasions(question: Question, fits: Sequence[Fit], best: Fit) -> Found | None:
    found = choosing.occasions(question, fits)
    if question.wants is Wants.TIMES:
        if all(each.has_subject for each in fits):
            return None
        return Found(f"{'At least ' * (len(fits) >= WINDOW)}{len(found)}", [run[0] for run in found])
    run = choosing.matches(next((run for run in found if best in run), [best]))
    run = run[::-1] if question.occasion == -1 else run
    return Found(f"At {run[0].candidate.sighting.when}", run)


def _form(question: Question, eligible: Sequence[Fit]) -> Found | None:
    """The text of the form that is asked for, where one stands nearer to the question's words than any other."""
    assert question.form
    holding = [fit for fit in eligible if question.form.found.search(fit.candidate.reading.text)]
    wanted = set(map(stem, question.terms))
    nearness: dict[str, tuple[int, int]] = {}
    for block in layout.blocks(holding[0].candidate.lines) if holding else ():
        for line in block:
            for found in question.form.found.finditer(line.text):
                nearness[found[0]] = len(wanted & stems(line.text)), len(wanted & stems(layout.joined(block)))
    nearest = [text for text in nearness if nearness[text] == max(nearness.values())]
    whole = max(nearest, key=len, default="")
    if not whole or any(text not in whole for text in nearest):
        return None
    showing = [fit for fit in holding if whole in fit.candidate.reading.text]
    return Found(whole, [showing[0], min(showing, key=lambda fit: fit.candidate.sighting.id), *showing])


def _layer(question: Question, layer: str, fits: Sequence[Fit], eligible: Sequence[Fit]) -> Found | None:
    showing = [fit for fit in eligible if fit.candidate.layer(layer)]
    if not showing or not re.match(r"what\b(?! colou?r)", question.wording, re.I):
        return None
    if layer == "typed":
        showing = choosing.few([fit for fit in showing if _names_its_field(question, fit, fits)] or showing)
        return Found("; ".join(layout.joined(fit.candidate.layer(layer)) for fit in showing), showing)
    if question.place is not None:
        # The entries of a menu are a column of their own.
        columns = {fit: _column(fit.candidate.layer(layer)) for fit in showing}
        lists = [fit for fit in showing if len(columns[fit]) > max(1, question.place)]
        return Found(columns[lists[0]][question.place].text, lists) if lists else None
    if layer == "toast" or question.wants is Wants.QUOTE:
        return Found(layout.joined(showing[0].candidate.layer(layer)), showing)
    return None


def _names_its_field(question: Question, fit: Fit, fits: Sequence[Fit]) -> bool:
    """Whether a word of the question stood, as a hint, where the text was later typed."""
    earlier = fits[: fits.index(fit)]
    hints = (layout.beneath(line, each.candidate.lines) for line in fit.candidate.layer("typed") for each in earlier)
    return any(stems(layout.joined(hint)) <= set(map(stem, question.terms)) for hint in hints if hint)


def _column(lines: layout.Lines) -> layout.Lines:
    return max((layout.aligned(line, lines) for line in lines), key=len)


def _quote(question: Question, eligible: Sequence[Fit]) -> Found | None:
    """What stands under the subject's name. An opened message says more than its row in a list, so it is preferred."""
    quotes = {fit: quote for fit in choosing.matches(eligible) if (quote := _said(question, fit.candidate.lines))}
    if not quotes:
        return None
    ordered = list(quotes) if question.edge or question.anchor else sorted(quotes, key=lambda fit: -len(quotes[fit]))
    return Found(quotes[ordered[0]], ordered)


def _said(question: Question, lines: layout.Lines) -> str | None:
    speaker = set(map(stem, question.names or question.subject)) - OF_SCREENS
    blocks = layout.blocks(lines)
    place = next((place for place, block in enumerate(blocks) if speaker & stems(block[0].text)), None)
    if place is None:
        return None
    first, *body = blocks[place]
    # A name, alone or above an address, is a heading: of a mail, or of a conversation with its many messages.
    if len(words(first.text)) < _WORDS_OF_A_SENTENCE and all("@" in line.text for line in body):
        topic = set(map(stem, question.terms)) - speaker - OF_SCREENS
        below = [block for block in blocks[place + 1 :] if re.search(r"[^\W\d]{2}", layout.joined(block))]
        body = list(max(below, key=lambda block: len(topic & stems(layout.joined(block))), default=body))
    return f"{first.text}: {layout.joined(body)}".removesuffix(": ")
