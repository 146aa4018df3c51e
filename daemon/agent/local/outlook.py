"""How the page in front stands to the clause in hand: what may be touched, and what is left to do here."""

from functools import cached_property

from sideclaw.daemon.agent.local import forms
from sideclaw.daemon.agent.local.clause import Intent, Part, Slot
from sideclaw.daemon.agent.local.control import Control, Role
from sideclaw.daemon.agent.local.deeds import Deed
from sideclaw.daemon.agent.local.evidence import Progress
from sideclaw.daemon.agent.local.stretch import names
from sideclaw.daemon.agent.local.words import SIGNS, Terms, found, overlap, says, share, speaks_of, terms
from sideclaw.daemon.agent.moves import Fill


class Outlook:
    def __init__(self, progress: Progress) -> None:
        self.progress, self.stretch = progress, progress.stretch
        self.clause, self.page = progress.stretch.clause, progress.stretch.page

    @cached_property
    def tried_here(self) -> list[Deed]:
        """What was done before on a page that looked just like this one, and so led nowhere."""
        return [deed for deed in self.progress.deeds if deed.before.state == self.page.state]

    @cached_property
    def controls(self) -> list[Control]:
        """All but those that would undo the request, do harm that it did not ask for, or go round in a circle."""
        return [each for each in self.page.controls if self._may_touch(each)]

    def _may_touch(self, control: Control) -> bool:
        if control.element.editable or (control.on and control.role in (Role.OPTION, Role.TAB)):
            return False
        if control.role is Role.SWITCH and self.clause.intent is not Intent.TOUCH:
            if control.on == self.clause.wants_on(control.label) or not self.stretch.fit(control):
                return False
        elif control.role is not Role.TAB and self._grave(control):
            return False
        repeats = sum(deed.touched == control for deed in self.tried_here)
        return repeats < (self.clause.captures if says(control.caption, SIGNS["capture"]) else 0) or not repeats

    def _grave(self, control: Control) -> bool:
        """It cannot be taken back, and either was not asked for or would fall on the wrong thing."""
        verb = found(control.terms[:1], terms(" ".join(SIGNS["grave"])))
        unasked = not found(tuple(verb), terms(self.clause.wording))
        return bool(verb) and (unasked or (self.seeking and not any(names(control.label, s) for s in self.sought)))

    @cached_property
    def entries(self) -> list[forms.Entry]:
        tried = [(d.control.key, d.move.text) for d in self.tried_here if d.control and isinstance(d.move, Fill)]
        return [each for each in forms.entries(self.stretch) if (each.field.key, each.slot.text) not in tried]

    @cached_property
    def work(self) -> list[Control]:
        """The tab, fields and choices here that the clause asks for and that are not yet right, in order."""
        stretch = self.stretch
        if (tab := stretch.tab_meant()) and tab in self.controls and not self.preference:
            return [tab]
        choices = [stretch.switch_meant(self.page), *stretch.options_meant(self.page)]
        fields = [each.field for each in self.entries if each.fit >= forms.GOOD]
        return sorted(
            fields + [each for each in self.controls if each in choices], key=lambda each: each.receiver.index
        )

    @cached_property
    def sought(self) -> list[Slot]:
        """The values that are still to be found on some page."""
        return [slot for slot in self.stretch.pending if slot.part in (Part.SUBJECT, Part.PARTY, Part.TARGET)]

    @cached_property
    def seeking(self) -> bool:
        """What the clause is about has not been reached yet."""
        return any(slot.part is not Part.TARGET for slot in self.sought)

    @cached_property
    def wanted(self) -> Terms:
        """The unused terms that a control on the way may carry. A new value shows only at the very end."""
        values = {term for slot in self.clause.slots_for(Part.TARGET) for term in terms(slot.text)}
        return tuple(term for term in self.stretch.unused if term not in values) or self.stretch.unused

    def match(self, control: Control) -> float:
        """How much of what is still to do the control speaks of, from 0 to 1."""
        if any(names(control.label, slot) for slot in self.sought):
            return 1
        return 0 if self.mere_action(control) else overlap(control.terms, self.wanted)

    def mere_action(self, control: Control) -> bool:
        """An icon that does the thing whose preference is wanted: Print, for "turn off the print preview"."""
        icon = control.role is Role.PLAIN and not control.element.text
        fits = share(self.wanted, control.terms) > 0.6 or says(control.caption, [self.clause.verb])
        return self.preference and icon and not (fits and control.label)

    @cached_property
    def lost(self) -> float:
        """Near 1 where the clause has more to do and nothing in sight speaks of it."""
        if self.work or not self.progress.missing:
            return 0
        return 1 - max(map(self.match, self.controls), default=0)

    @cached_property
    def preference(self) -> bool:
        """The clause is about how the app behaves, rather than about something in it."""
        clause = self.clause
        if clause.slots_for(Part.SUBJECT, Part.PARTY):
            return False
        if clause.intent in (Intent.SWITCH, Intent.SET) or clause.verb in ("show", "display"):
            return clause.verb not in ("sort", "filter", "select", "edit")
        return speaks_of(clause.terms, SIGNS["preference"])

    @cached_property
    def may_confirm(self) -> bool:
        """Nothing that this page could supply is still lacking."""
        page, stretch = self.page, self.stretch
        if self.work or (self.progress.error and not page.popup):
            return False
        offers = page.having(Role.PLAIN, Role.OPTION, Role.FIELD) or page.wheels
        edited = any(deed.edits and deed.after.place == page.place for deed in stretch.deeds[-1:])
        if stretch.pending and offers and (page.wheels or not page.popup or not edited):
            return False
        return page.popup or self.progress.unsaved or bool(found(self.clause.terms, terms("save send confirm")))
