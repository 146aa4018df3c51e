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
from sideclaw.daemon.agent.local.words import POLARITY, VAGUE, Terms, found, share, squeezed, terms


def names(label: str, slot: Slot) -> bool:
    """Whether `label` shows a value: "3 columns" shows 3, and "13 columns" does not."""
    wanted = terms(slot.text)
    return squeezed(label) == squeezed(slot.text) or (bool(wanted) and set(wanted) <= set(terms(label)))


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
            *(terms(" ".join(POLARITY["negative"])) if self.clause.intent is Intent.SWITCH else ()),
        }
        return tuple(term for term in self.clause.terms if term not in mute)

    def accounted(self, asked: Terms) -> float:
        """The share of `asked` that was touched, typed, or said by a page on the way."""
        said = [term for page in self.pages for term in page.heading_terms]
        controls = (*self.chosen, *self._tabs, *(deed.control for deed in self.deeds if deed.control))
        said += [term for each in controls for term in each.all_terms]
        said += [term for each in self.page.having(Role.TAB) for term in each.terms]
        said += [term for slot in self.clause.slots if slot not in self.pending for term in terms(slot.text)]
        return share(asked, [*said, *self.app_terms, *VAGUE]) if asked else 1

    @property
    def understood(self) -> bool:
        return self.accounted(self.telling) > 0.6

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
        """It was typed, whole or in pieces, or keyed in, or stood in a field already."""
        whole = squeezed(slot.text)
        typed = [squeezed(d.typed) for d in self.deeds if d.typed and (d.edits or slot.part is Part.QUERY)]
        held = [[squeezed(each.element.text) for each in page.having(Role.FIELD)] for page in self.pages]
        pieces = [squeezed(piece) for piece in re.split(r"[.: ]+", slot.text)]
        # A file's type may have been chosen with a button rather than typed.
        formats = [term for each in self.touched for term in each.terms if slot.text.casefold().endswith(f".{term}")]
        in_pieces = any(all(piece in [*typed, *fields, *formats] for piece in pieces) for fields in held)
        return whole in typed or whole in "".join(typed) or in_pieces or any(whole in fields for fields in held)

    def picked(self, slot: Slot) -> bool:
        return any(names(f"{each.label} {each.detail}", slot) and each.role != Role.SWITCH for each in self.chosen)

    @cached_property
    def chosen(self) -> list[Control]:
        """What was touched, and the options that were right without a touch."""
        ticked = [each for page in self.pages for each in page.having(Role.OPTION) if each.on]
        return [each for each in self.touched if not each.element.editable] + ticked

    def settled(self, slot: Slot) -> bool:
        """Nothing more needs doing about this value."""
        if slot.part in (Part.TITLE, Part.BODY, Part.QUERY, Part.SECRET):
            return self.entered(slot)
        if slot.part is Part.TARGET and (pickers := [page for page in self.pages if page.wheels]):
            return wheels.shows(pickers[-1], self.clause, slot)
        if self.entered(slot) or self.picked(slot):
            return True
        if slot.part is Part.TARGET:
            return False
        headings = [text for page in self.pages for text in page.headings]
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
        return (share(control.terms, terms(self.clause.wording)) + share(asked, control.terms)) / 2

    def tab_meant(self) -> Control | None:
        """The tab that the clause names most fully and soonest, if it is not in front and none has been chosen."""
        tabs = [each for each in self.page.having(Role.TAB) if share(each.terms, self.unused) == 1]
        if not tabs or any(each.role is Role.TAB for each in self.touched):
            return None
        best = max(tabs, key=lambda tab: (len(tab.terms), [term in tab.terms for term in self.unused]))
        return None if best.on else best

    def switch_meant(self, page: Page) -> Control | None:
        """The switch that the clause is about, if it is on `page` and nothing else there fits better."""
        clause = self.clause
        if clause.intent not in (Intent.SWITCH, Intent.SET) and clause.verb not in (
            "show",
            "display",
            "stop",
            "make",
            "mark",
        ):
            return None
        best = max(page.controls, key=lambda each: (self.fit(each), each.role is Role.SWITCH), default=None)
        if best is None or best.role is not Role.SWITCH or self.fit(best) < 0.5:
            return None
        # "Bluetooth tethering" is not the switch "Bluetooth", though the page's own title may supply a word.
        asked = [*self.telling, *found(terms(clause.verb), best.terms)]
        return best if share(asked, [*best.all_terms, *page.heading_terms]) > 0.6 else None

    def switch_state(self) -> tuple[Control, bool] | None:
        """The switch that the clause is about, and how it was left when it was last in sight."""
        for page, deed in reversed(list(zip(self.pages, [*self.deeds, None], strict=True))):
            if switch := self.switch_meant(page):
                return switch, bool(switch.on) != (deed is not None and deed.touched == switch and deed.changed)
        return None

    def options_meant(self, page: Page) -> list[Control]:
        """For each group of radio buttons, the one that the clause names, if it names one."""
        groups: dict[tuple[int | None, str], list[Control]] = {}
        for option in page.having(Role.OPTION):
            groups.setdefault((option.receiver.parent, option.receiver.kind), []).append(option)
        return [meant for group in groups.values() if (meant := self._option_meant(group))]

    def _option_meant(self, group: list[Control]) -> Control | None:
        common = set.intersection(*(set(each.terms) for each in group)) if len(group) > 1 else set()
        asked = terms(self.clause.wording)

        def merit(option: Control) -> tuple[int, float]:
            own = [term for term in option.terms if term not in common]
            telling = found(own, asked) - {*self.app_terms}
            enough = share(own, asked) > 0.5 or len(telling) > 2
            return (len(telling), share(own, asked)) if enough else (0, 0)

        ranked = sorted(group, key=merit, reverse=True)
        clear = merit(ranked[0])[0] and (len(ranked) == 1 or merit(ranked[0]) > merit(ranked[1]))
        return ranked[0] if clear else None

    def did(self, *verbs: str) -> Deed | None:
        """The last touch of a control that says one of `verbs`, and is no mere tab."""
        wanted = terms(" ".join(verbs))
        acts = (each for each in reversed(self.deeds) if each.touched and each.role not in (Role.TAB, Role.FIELD))
        return next((each for each in acts if each.touched and found(wanted, each.touched.verbs)), None)
