"""One clause of a request, the deeds spent on it, and what they have and have not used of it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from sideclaw.daemon.agent.local import wheels
from sideclaw.daemon.agent.local.clause import Clause, Intent, Part, Slot
from sideclaw.daemon.agent.local.control import Control, Role
from sideclaw.daemon.agent.local.deeds import Deed
from sideclaw.daemon.agent.local.page import Page
from sideclaw.daemon.agent.local.words import KINDS, POLARITY, VAGUE, Terms, found, share, squeezed, terms, words

MOST = 0.6
"""More than this share of a clause's words must be accounted for: two of three, but not one of two."""
_HEADING_TERMS = 4
"""A text with more terms than this beside a name only mentions it."""


def names(label: str, slot: Slot) -> bool:
    """Whether `label` shows a value: "3 columns" shows 3, and "13 columns" does not."""
    # A name is taken word for word: "Will Smith" is not any Smith, nor "Mark" "Marks".
    split = terms if slot.part is Part.TARGET or slot.text[0].isdigit() else words
    wanted = split(slot.text)
    return squeezed(label) == squeezed(slot.text) or (bool(wanted) and set(wanted) <= set(split(label)))


@dataclass(frozen=True)
class Stretch:
    clause: Clause
    deeds: Sequence[Deed]
    page: Page
    """Where the deeds have led."""
    app_terms: Terms = ()
    """The name of the app, which a request may mention and no screen need show."""

    @cached_property
    def touched(self) -> list[Control]:
        return [deed.touched for deed in self.deeds if deed.touched]

    @cached_property
    def typed(self) -> list[str]:
        return [deed.typed for deed in self.deeds if deed.typed is not None]

    @cached_property
    def pages(self) -> list[Page]:
        return [*(deed.before for deed in self.deeds), self.page]

    @cached_property
    def telling(self) -> Terms:
        """The clause's terms that some screen should bear out."""
        mute = {
            *VAGUE,
            *self.app_terms,
            *(KINDS if self.clause.about_an_item else ()),
            *(terms(" ".join(POLARITY["negative"])) if self.clause.intent is Intent.SWITCH else ()),
        }
        return tuple(term for term in self.clause.terms if term not in mute)

    @cached_property
    def substance(self) -> Terms:
        """`telling` without the manner and the kinds of thing, where anything is left then."""
        mute = (*KINDS, *self.clause.manner)
        return tuple(term for term in self.telling if term not in mute) or self.telling

    def accounted(self, asked: Terms) -> float:
        """The share of `asked` that was touched, typed, or said by a page on the way."""
        said = [term for page in self.pages for term in page.heading_terms]
        controls = (*self.chosen, *self._tabs, *(deed.control for deed in self.deeds if deed.control))
        said += [term for each in controls for term in each.all_terms]
        said += [term for each in self.page.having(Role.TAB) for term in each.terms if term in KINDS]
        said += [term for slot in self.clause.slots if slot not in self.pending for term in terms(slot.text)]
        return share(asked, [*said, *self.app_terms, *VAGUE]) if asked else 1

    @property
    def understood(self) -> bool:
        return max(self.accounted(self.telling), self.accounted(self.substance)) > MOST

    @property
    def opened_page(self) -> bool:
        """The last deed led somewhere else, rather than doing something where it was."""
        last = self.deeds[-1]
        return last.before.screen.activity != last.after.screen.activity or (last.after.popup and not last.before.popup)

    @property
    def opened_form(self) -> bool:
        """The last touch brought up a button that is there to finish it, such as Save."""
        last = next((deed for deed in reversed(self.deeds) if deed.touched), None)
        known = {each.key for page in self.pages[:-1] if page.state != self.page.state for each in page.controls}
        return last is not None and any(each.key not in known for each in self.page.having(Role.CONFIRM))

    @cached_property
    def unused(self) -> Terms:
        """The clause's terms that no touch and no typing has spent."""
        typed = [deed.typed for deed in self.deeds if deed.typed and deed.edits]
        spent = [term for text in (*typed, *(each.caption for each in self.touched)) for term in terms(text)]
        used = found(self.clause.terms, spent)
        return tuple(term for term in self.clause.terms if term not in used and term not in self.app_terms)

    def entered(self, slot: Slot) -> bool:
        """It was typed, whole or in pieces, or stood in a field already."""
        # The history holds dots for a password that is no named secret, so only the fields can be counted.
        hidden = {d.control.key for d in self.deeds if d.control and d.typed and not d.typed.strip("•")}
        if slot in [each for each in self.clause.slots_for(Part.SECRET) if "{{" not in each.text][: len(hidden)]:
            return True
        whole = squeezed(slot.text)
        typed = [squeezed(d.typed) for d in self.deeds if d.typed and (d.edits or slot.part is Part.QUERY)]
        held = [[squeezed(each.element.text) for each in page.having(Role.FIELD)] for page in self.pages]
        if slot.part is Part.BODY:
            # The same words in another app's field, such as the note that they came from, are not in this message.
            held = [e for e, page in zip(held, self.pages, strict=True) if page.screen.app == self.page.screen.app]
        if slot.part is Part.SUBJECT:
            # Typing its name into a form does not find it.
            return whole not in typed and any(whole in fields for fields in held)
        pieces = [squeezed(piece) for piece in re.split(r"[.: ]+", slot.text)]
        # A file's type may be the app's to add.
        stem = squeezed(slot.text.rpartition(".")[0]) if slot.part is Part.TITLE else ""
        in_pieces = any(all(piece in [*typed, *fields] for piece in pieces) for fields in held)
        if stem and re.search(r"\.[a-z]\w{1,3}$", slot.text) and any(stem in each for each in (typed, *held)):
            return True
        return whole in typed or in_pieces or any(whole in fields for fields in held)

    def picked(self, slot: Slot) -> bool:
        # A row's summary may mention anyone, or show the value that is about to be changed.
        summaries = slot.part is Part.SUBJECT
        if any(names(f"{each.label} {each.detail * summaries}", slot) for each in self.chosen):
            return True
        # "Light theme" is the option Light, of the row Theme.
        wanted, way = set(terms(slot.text)), {term for each in self.chosen for term in each.terms}
        options = (set(each.terms) for each in self.chosen if each.role is Role.OPTION and each.terms)
        return slot.part is Part.TARGET and wanted <= way and any(option <= wanted for option in options)

    @cached_property
    def chosen(self) -> list[Control]:
        """What was touched, and the options that were right without a touch."""
        replaced = [(each.receiver.parent, each.receiver.kind) for each in self.touched if each.role is Role.OPTION]
        shown = (each for page in self.pages for each in page.controls)
        ticked = [each for each in shown if (each.role is Role.OPTION and each.on) or each.drops_down]
        kept = [each for each in ticked if (each.receiver.parent, each.receiver.kind) not in replaced]
        return [each for each in self.touched if not each.element.editable] + kept

    def settled(self, slot: Slot) -> bool:
        """Nothing more needs doing about this value."""
        if slot.part in (Part.TITLE, Part.BODY, Part.QUERY, Part.SECRET):
            return self.entered(slot)
        if slot.part is Part.TARGET and (pickers := [page for page in self.pages if page.wheels]):
            return wheels.shows(pickers[-1], self.clause, slot)
        if self.entered(slot) or self.picked(slot):
            return True
        if slot.part is Part.TARGET:
            forms = [page for page in self.pages[1:] if page.having(Role.CONFIRM)]
            preset = (each for page in forms[-1:] for each in page.having(Role.PLAIN))
            return self.clause.intent is Intent.CREATE and any(each.terms == terms(slot.text) for each in preset)
        longest = len(terms(slot.text)) + _HEADING_TERMS
        headings = [text for page in self.pages for text in page.headings if len(terms(text)) <= longest]
        return any(names(text, slot) for text in headings + [each.label for each in self._tabs])

    @property
    def _tabs(self) -> list[Control]:
        return [each for page in self.pages for each in page.having(Role.TAB) if each.on]

    @cached_property
    def pending(self) -> list[Slot]:
        return [slot for slot in self.clause.slots if not self.settled(slot)]

    def fit(self, control: Control) -> float:
        """From 0 to 1, how nearly the control and the clause say the same."""
        asked = [term for term in self.clause.terms if term in self.telling or term in control.terms]
        if not self.is_subject(control):
            subjects = [t for slot in self.clause.slots_for(Part.SUBJECT) for t in terms(slot.text)]
            asked = [term for term in asked if term not in subjects or term in control.terms]
        return (share(control.terms, terms(self.clause.wording)) + share(asked, control.terms)) / 2

    def is_subject(self, control: Control) -> bool:
        return any(names(control.label, slot) for slot in self.clause.slots_for(Part.SUBJECT, Part.PARTY))

    def did(self, *verbs: str) -> Deed | None:
        """The last touch of a control that says one of `verbs`, and is no mere tab."""
        wanted = terms(" ".join(verbs))
        acts = (each for each in reversed(self.deeds) if each.touched and each.role not in (Role.TAB, Role.FIELD))
        return next((each for each in acts if each.touched and found(wanted, each.touched.verbs)), None)
