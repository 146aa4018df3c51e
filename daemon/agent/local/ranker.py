"""Ranks the moves that a page offers. A move's score is the weighted sum of a few named signals."""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from typing import Literal

import numpy as np

from sideclaw.daemon.agent.local import forms, reading
from sideclaw.daemon.agent.local.deeds import BACK, ENTER, Deed
from sideclaw.daemon.agent.local.evidence import Progress
from sideclaw.daemon.agent.local.page import Control, Role
from sideclaw.daemon.agent.local.request import Intent, Part, Slot
from sideclaw.daemon.agent.local.stretch import names
from sideclaw.daemon.agent.local.words import SIGNS, found, overlap, says, share, speaks_of, terms
from sideclaw.daemon.agent.moves import Done, Fill, GiveUp, Move, Scroll, TouchElement
from sideclaw.models.text import Embedder

Weights = Mapping[str, float]
NOTHING_FITS = GiveUp("Nothing on this screen leads towards the request.")
_LOOKING = (Intent.VIEW, Intent.ASK, Intent.SEARCH)


def shipped_weights() -> Weights:
    return tomllib.loads(files(__package__).joinpath("weights.toml").read_text(encoding="utf-8"))


@dataclass(frozen=True)
class Candidate:
    move: Move
    caption: str
    """The move in a few words, for the model and for the person."""
    signals: Mapping[str, float]

    def score(self, weights: Weights) -> float:
        return sum(weights[name] * value for name, value in self.signals.items())


def chances(candidates: Sequence[Candidate], weights: Weights) -> list[tuple[Candidate, float]]:
    """Each candidate with its chance of being the right one, best first."""
    scores = np.array([each.score(weights) for each in candidates])
    odds = np.exp(scores - scores.max())
    return sorted(zip(candidates, (odds / odds.sum()).tolist(), strict=True), key=lambda pair: -pair[1])


class Offer:
    """The candidates of one step."""

    def __init__(self, progress: Progress, leads: Mapping[int, Sequence[str]], embedder: Embedder) -> None:
        self._progress, self._leads, self._embedder = progress, leads, embedder
        self._stretch, self._clause, self._page = progress.stretch, progress.stretch.clause, progress.stretch.page
        self._entries = forms.entries(self._stretch)
        self._switch = self._stretch.switch_meant(self._page)
        self._options = self._stretch.options_meant(self._page)
        self._unused = [term for term in self._stretch.unused if term not in self._stretch.app_terms]

    def candidates(self) -> list[Candidate]:
        """Never empty: that nothing fits is a candidate too, and keeps a poor best from looking sure."""
        offered = [*self._touches(), *self._fills(), *self._moves_about(), *self._endings()]
        return [*offered, Candidate(NOTHING_FITS, "give up", {"give_up": 1})]

    @cached_property
    def _tried_here(self) -> list[Deed]:
        return [deed for deed in self._progress.deeds if deed.before.state == self._page.state]

    @cached_property
    def _controls(self) -> list[Control]:
        return [each for each in self._page.controls if self._may_touch(each)]

    def _may_touch(self, control: Control) -> bool:
        """False for what would undo the request, do harm that it did not ask for, or go round in a circle."""
        if control.element.editable or (control.on and control.role in (Role.OPTION, Role.TAB)):
            return False
        if control.role is Role.SWITCH:
            wanted = self._clause.wants_on(control.label)
            return control.on != wanted and (control is self._switch or self._stretch.fit(control) > 0)
        asked = terms(" ".join(each.wording for each in (self._clause, *self._progress.later)))
        grave = found(terms(" ".join(SIGNS["grave"])), control.terms[:1])
        if control.role is not Role.TAB and not grave <= found(tuple(grave), asked):
            return False
        repeats = sum(deed.touched is not None and deed.touched == control for deed in self._tried_here)
        return repeats < (2 if says(control.caption, SIGNS["capture"]) else 1)

    def _match(self, control: Control) -> float:
        """How much of what is still to do the control speaks of, from 0 to 1."""
        if any(names(control.label, slot) for slot in self._sought):
            return 1
        return overlap(control.terms, self._unused)

    @cached_property
    def _sought(self) -> list[Slot]:
        return [slot for slot in self._stretch.pending if slot.part in (Part.SUBJECT, Part.PARTY, Part.TARGET)]

    @cached_property
    def _work_here(self) -> bool:
        """A field or a choice on this page still needs seeing to."""
        switch = self._switch is not None and self._switch in self._controls
        return switch or any(each.fit >= 0.5 for each in self._entries) or any(not each.on for each in self._options)

    @cached_property
    def _lost(self) -> float:
        """Near 1 where the request has more to do and nothing in sight speaks of it."""
        if self._work_here or self._progress.unsaved or not self._progress.missing:
            return 0
        return 1 - max(map(self._match, self._controls), default=0)

    @cached_property
    def _preference(self) -> bool:
        """The request is about how the app behaves, rather than about something in it."""
        clause = self._clause
        if clause.slots_for(Part.SUBJECT, Part.PARTY):
            return False
        return clause.intent in (Intent.SWITCH, Intent.SET) or speaks_of(self._unused, SIGNS["preference"])

    def _touches(self) -> Iterator[Candidate]:
        controls = self._controls
        vectors = self._embedder.embed([self._clause.wording, *(each.caption or "icon" for each in controls)])
        gesture = self._gesture()
        for control, likeness in zip(controls, (vectors[1:] @ vectors[0]).tolist(), strict=True):
            signals = {"meaning": likeness, **self._word_signals(control), **self._role_signals(control)}
            aimed = gesture if self._match(control) > 0.5 else "tap"
            caption = f'{aimed.replace("_", " ")} "{" ".join(control.caption.split())[:40] or "an unlabelled icon"}"'
            yield Candidate(TouchElement(control.element, aimed), caption, signals)

    def _gesture(self) -> Literal["tap", "double_tap", "long_press"]:
        if says(self._clause.wording, ["long press", "press and hold", "tap and hold"]) or self._clause.verb == "hold":
            return "long_press"
        return "double_tap" if says(self._clause.wording, ["double tap", "double click"]) else "tap"

    def _word_signals(self, control: Control) -> dict[str, float]:
        stretch, clause = self._stretch, self._clause
        behind = [terms(label) for up in (control.element, control.receiver) for label in self._leads.get(up.index, ())]
        verb = terms(clause.verb) if clause.intent not in _LOOKING[:2] else ()
        if clause.verb in ("take", "record"):
            verb = terms(" ".join(SIGNS["capture"]))
        does = bool(found(verb, control.verbs)) and not stretch.did(clause.verb) and control.role is not Role.SWITCH
        subject_first = any(slot.part in (Part.SUBJECT, Part.PARTY) for slot in self._sought)
        named = [slot for slot in self._sought if names(control.label, slot)]
        return {
            "words": self._match(control),
            "used_words": stretch.fit(control),
            "other_words": share(self._unused, control.all_terms),
            "value": any(slot.part is not Part.TARGET or not subject_first for slot in named),
            "verb": does,
            "too_soon": does and subject_first,
            "leads": max((overlap(each, self._unused) for each in behind), default=0),
            "again": any(each.key == control.key for each in stretch.touched) and control.role is not Role.CONFIRM,
            "unlabelled": not control.label,
            "aside": (self._work_here or self._progress.unsaved) and control.role is Role.PLAIN,
        }

    def _role_signals(self, control: Control) -> dict[str, float]:
        role, clause, page = control.role, self._clause, self._page
        if role in (Role.OPTION, Role.SWITCH):
            meant = control is self._switch or control in self._options
            return {"meant_choice" if meant else "other_choice": 1}
        if role is Role.CONFIRM:
            blocked = self._work_here or (
                bool(page.having(Role.OPTION)) and not self._progress.unsaved and not self._options
            )
            ready = not blocked and (self._progress.unsaved or page.popup or not self._stretch.pending)
            return {"confirm_ready" if ready else "confirm_early": 1}
        if role in (Role.CANCEL, Role.UP):
            return {"retreat": 1}
        if role is Role.OVERFLOW:
            return {"menu": self._lost, "settings": self._lost * self._preference / 2}
        if role is Role.SETTINGS:
            return {"settings": self._preference * (1 + self._lost) / 2}
        edits = clause.intent is Intent.SET and not self._preference and says(control.caption, ["edit"])
        creates = clause.intent in (Intent.CREATE, Intent.SEND) and speaks_of(control.verbs, ["create", "fab"])
        return {"opens_form": (edits or creates) and not self._entries_fit and not self._stretch.did("create", "edit")}

    @property
    def _entries_fit(self) -> bool:
        return any(each.fit >= 0.5 for each in self._entries)

    def _fills(self) -> Iterator[Candidate]:
        tried = [(d.control.key, d.move.text) for d in self._tried_here if d.control and isinstance(d.move, Fill)]
        entries = [each for each in self._entries if (each.field.key, each.slot.text) not in tried]
        first = next((each for each in entries if each.fit >= 0.5), None)
        for entry in entries:
            signals = {"fill": 1, "fill_fit": entry.fit, "fill_first": entry is first}
            caption = f'type "{entry.slot.text[:30]}" into "{entry.field.caption[:30]}"'
            yield Candidate(Fill(entry.field.element, entry.slot.text), caption, signals)

    def _moves_about(self) -> Iterator[Candidate]:
        page, deeds = self._page, self._progress.deeds
        tried = [deed.move for deed in self._tried_here]
        if page.scroller:
            arrived = any(not isinstance(deed.move, Scroll) for deed in deeds)
            ways = [Scroll(page.scroller, "down"), *([] if arrived else [Scroll(page.scroller, "up")])]
            went = {move.direction for move in tried if isinstance(move, Scroll)}
            if any(isinstance(deed.move, Scroll) and deed.move.direction == "up" for deed in deeds[-1:]):
                went.add("down")
            if scroll := next((each for each in ways if each.direction not in went), None):
                yield Candidate(scroll, f"scroll {scroll.direction}", {"scroll": 1, "scroll_lost": self._lost})
        if BACK not in tried and (page.popup or page.having(Role.UP)):
            stale = not any(deed.touched for deed in deeds)
            yield Candidate(BACK, "go back", {"back": 1, "back_lost": self._lost, "back_stale": self._lost * stale})
        last = deeds[-1] if deeds else None
        if last and last.typed and not last.edits and self._clause.intent is Intent.SEARCH and self._progress.missing:
            yield Candidate(ENTER, "press Enter", {"evident": 1})

    def _endings(self) -> Iterator[Candidate]:
        if not self._progress.shortfall:
            yield Candidate(Done(), "stop, it is done", {"done": 1})
        elif self._clause.intent is Intent.ASK and self._progress.missing and (read := reading.answer(self._stretch)):
            yield Candidate(read, f'answer "{read.text[:40]}"', {"evident": 1})
