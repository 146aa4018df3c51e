"""One clause of a request, the deeds spent on it, and what they have and have not used of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from sideclaw.daemon.agent.local import wheels
from sideclaw.daemon.agent.local.deeds import Deed
from sideclaw.daemon.agent.local.page import Control, Page, Role
from sideclaw.daemon.agent.local.request import Clause, Intent, Part, Slot
from sideclaw.daemon.agent.local.words import Terms, found, share, squeezed, terms

_CHANGES = (Intent.SWITCH, Intent.SET, Intent.VIEW, Intent.OTHER, Intent.TOUCH, Intent.CREATE, Intent.DELETE)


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
    def unused(self) -> Terms:
        """The clause's terms that no touch and no typing has spent."""
        typed = [deed.typed for deed in self.deeds if deed.typed and deed.edits]
        spent = [term for text in (*typed, *(each.caption for each in self.touched)) for term in terms(text)]
        used = found(self.clause.terms, spent)
        return tuple(term for term in self.clause.terms if term not in used)

    def entered(self, slot: Slot) -> bool:
        """It was typed, whole or in pieces, or keyed in, or stood in a field already."""
        whole = squeezed(slot.text)
        typed = [squeezed(d.typed) for d in self.deeds if d.typed and (d.edits or slot.part is Part.QUERY)]
        held = [[squeezed(each.element.text) for each in page.having(Role.FIELD)] for page in self.pages]
        pieces = [squeezed(piece) for piece in slot.text.replace(".", " ").split()]
        in_pieces = any(all(piece in [*typed, *fields] for piece in pieces) for fields in held)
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
        asked = [term for term in self.clause.terms if term not in self.app_terms or term in control.terms]
        return (share(control.terms, terms(self.clause.wording)) + share(asked, control.terms)) / 2

    def switch_meant(self, page: Page) -> Control | None:
        """The switch that the clause is about, if it is on `page` and nothing else there fits better."""
        if self.clause.intent not in _CHANGES:
            return None
        best = max(page.controls, key=lambda each: (self.fit(each), each.role is Role.SWITCH), default=None)
        return best if best and best.role is Role.SWITCH and self.fit(best) >= 0.5 else None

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
