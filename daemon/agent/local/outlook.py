"""How the page in front stands to the clause in hand: what may be touched, and what is left to do here."""

from functools import cached_property
from typing import Literal

from sideclaw.daemon.agent.local import choices, forms
from sideclaw.daemon.agent.local.clause import Intent, Part, Slot
from sideclaw.daemon.agent.local.control import Control, Role
from sideclaw.daemon.agent.local.deeds import Deed
from sideclaw.daemon.agent.local.evidence import Progress
from sideclaw.daemon.agent.local.stretch import names
from sideclaw.daemon.agent.local.words import (
    BEHIND,
    KINDS,
    SIGNS,
    VAGUE,
    Terms,
    found,
    overlap,
    says,
    share,
    speaks_of,
    squeezed,
    terms,
)
from sideclaw.daemon.agent.moves import Direction, Fill, Scroll


class Outlook:
    def __init__(self, progress: Progress) -> None:
        self.progress, self.stretch = progress, progress.stretch
        self.clause, self.page = progress.stretch.clause, progress.stretch.page

    @cached_property
    def tried_here(self) -> list[Deed]:
        """What was done before on a page that looked just like this one, and so led nowhere."""
        return [deed for deed in self.progress.deeds if deed.before.state == self.page.state]

    @cached_property
    def unexplored(self) -> Direction | None:
        """Down until that changes nothing. Then up, unless the page was opened in this run and has not moved."""
        deeds = self.progress.deeds
        here = [(d.move, d.changed) for d in deeds if isinstance(d.move, Scroll) and d.before.place == self.page.place]
        ended = {move.direction for move, changed in here if not changed}
        if not self.page.scroller or "up" in ended:
            return None
        if "down" not in ended:
            return "down"
        found_so = all(isinstance(deed.move, Scroll) for deed in deeds)
        return "up" if found_so or any(changed for _, changed in here) else None

    @cached_property
    def controls(self) -> list[Control]:
        """All but those that would undo the request, do harm that it did not ask for, or go round in a circle."""
        return [each for each in self.page.controls if self._may_touch(each)]

    def _may_touch(self, control: Control) -> bool:
        if control.element.editable:
            return self.clause.touches_field and not self._repeats(control)
        if control.on and control.role in (Role.OPTION, Role.TAB):
            return False
        allowed = self.clause.captures if says(control.caption, SIGNS["capture"]) else 1 + self._has_menu(control)
        return self._repeats(control) < max(1, allowed) and not self._unasked(control)

    def _repeats(self, control: Control) -> int:
        return sum(deed.touched == control for deed in self.tried_here)

    def _has_menu(self, control: Control) -> bool:
        """What can be done to a row is often behind a long press."""
        acts = self.clause.intent in (Intent.DELETE, Intent.OTHER)
        return acts and control.receiver.long_clickable and self.stretch.is_subject(control)

    def gesture(self, control: Control) -> Literal["tap", "double_tap", "long_press"]:
        if self._has_menu(control) and self._repeats(control):
            return "long_press"
        return self.clause.gesture if self.match(control) > 0.5 else "tap"

    def _unasked(self, control: Control) -> bool:
        clause, stretch = self.clause, self.stretch
        if control.role is Role.SWITCH and clause.intent is not Intent.TOUCH:
            right = control.on == choices.wanted_on(stretch, control)
            return right or self._too_early(control) or not choices.may_be_switch(stretch, control, self.page)
        if control.role in (Role.OPTION, Role.TAB):
            return control.role is Role.OPTION and clause.intent is Intent.ASK
        if control.role is Role.CONFIRM and says(f"{control.label} {control.name}", ["send"]) and not self.page.popup:
            asked = clause.action in ("send", "reply", "forward", "share") or says(clause.wording, ["send"])
            return not asked or bool(stretch.pending) or any(each.key == control.key for each in stretch.touched)
        return self._grave(control)

    def _too_early(self, switch: Control) -> bool:
        return self.unexplored == "down" and not self.page.popup and choices.says_more(self.stretch, switch)

    @cached_property
    def must_scroll(self) -> bool:
        """The best in sight is a switch that only nearly fits, so the rest of the list comes first."""
        switch = choices.switch_meant(self.stretch, self.page)
        return switch is not None and self._too_early(switch)

    def _grave(self, control: Control) -> bool:
        """It cannot be taken back, and either was not asked for or might fall on the wrong thing."""
        verb = tuple(found(control.terms[:1], terms(" ".join(SIGNS["grave"]))))
        if not verb or self.clause.intent is Intent.TOUCH:
            return bool(verb) and (self.stretch.fit(control) < 1 or (self.seeking and not self.shown_on(control)))
        # "Call settings" and "Block list" only lead somewhere.
        if self.clause.intent not in (Intent.CALL, Intent.DELETE) and len(found(control.terms, self.wanted)) > 1:
            return False
        if self.seeking:
            return not self.stretch.is_subject(control)
        clause, stretch = self.clause, self.stretch
        known = (*KINDS, *control.all_terms, *terms(clause.verb))
        unknown = tuple(term for term in stretch.telling if term not in known)
        return not found(verb, terms(f"{clause.action} {clause.wording}")) or stretch.accounted(unknown) <= 0.5

    @cached_property
    def entries(self) -> list[forms.Entry]:
        tried = [(d.control.key, d.move.text) for d in self.tried_here if d.control and isinstance(d.move, Fill)]
        return [each for each in forms.entries(self.stretch) if (each.field.key, each.slot.text) not in tried]

    @cached_property
    def work(self) -> list[Control]:
        """The tab, fields and choices here that the clause asks for and that are not yet right, in order."""
        stretch = self.stretch
        if (tab := choices.tab_meant(stretch)) and tab in self.controls and not self.clause.is_preference:
            return [tab]
        if suggested := self._suggested():
            return suggested
        meant = [choices.switch_meant(stretch, self.page), *choices.options_meant(stretch, self.page)]
        fields = [each.field for each in self.entries if each.fit >= forms.GOOD]
        return sorted(fields + [each for each in self.controls if each in meant], key=lambda each: each.receiver.index)

    def _suggested(self) -> list[Control]:
        """The one person whom the app offers for a name that was just typed. A name alone is no address."""
        typed = [deed.typed for deed in self.stretch.deeds[-1:] if deed.edits]
        parties = [slot for slot in self.clause.slots_for(Part.PARTY) if slot.text in typed]
        rows = [each for each in self.controls if any(names(each.label, slot) for slot in parties)]
        return rows if len(rows) == 1 else []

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

    def shown_on(self, control: Control) -> list[Slot]:
        """The values in its label. A new value is of no use until the thing that takes it has been reached."""
        due = (slot for slot in self.sought if slot.part is not Part.TARGET or not self.seeking)
        return [slot for slot in due if names(control.label, slot)]

    def match(self, control: Control) -> float:
        """How much of what is still to do the control speaks of, from 0 to 1."""
        if self.shown_on(control):
            return 1
        if control.drops_down or self.mere_action(control):
            return 0
        # Half of what a notes app shows says "note".
        telling = found(self.wanted, control.terms) - {*KINDS, *VAGUE} or set(self.wanted) <= {*KINDS, *VAGUE}
        return overlap(control.terms, self.wanted) * (1 if telling else 0.4)

    def is_section(self, control: Control) -> bool:
        """It is where Android usually keeps what is wanted."""
        held = (topics for places, topics in BEHIND.items() if speaks_of(control.terms, places))
        plain = control.role is Role.PLAIN and not self.page.is_content(control)
        return plain and any(speaks_of(self.stretch.unused, topics) for topics in held)

    def mere_action(self, control: Control) -> bool:
        """An icon that does the thing whose preference is wanted: Print, for "turn off the print preview"."""
        icon = control.role is Role.PLAIN and not control.element.text
        fits = share(self.wanted, control.terms) > 0.6 or says(control.caption, [self.clause.verb])
        return self.clause.is_preference and icon and not (fits and control.label)

    @cached_property
    def lost(self) -> float:
        """Near 1 where the clause has more to do and nothing in sight speaks of it."""
        if self.work or not self.progress.missing:
            return 0
        return 1 - max((max(self.match(each), self.is_section(each) / 2) for each in self.controls), default=0)

    @cached_property
    def remainder(self) -> str:
        """The clause's wording, less what has been done."""
        spent = set(self.clause.terms) - set(self.stretch.unused)
        return " ".join(w for w in self.clause.wording.split() if not spent & set(terms(w))) or self.clause.wording

    @cached_property
    def blind_spots(self) -> list[Control]:
        """Unlabelled icons on the page of the thing that the clause acts on. One of them may be what does it."""
        arrived = any(map(self.stretch.is_subject, self.stretch.touched)) and not self.seeking
        acts = self.clause.intent in (Intent.OTHER, Intent.DELETE) and arrived
        icons = (each for each in self.controls if each.role is Role.PLAIN and each.element.kind == "ImageButton")
        return [each for each in icons if acts and not each.label]

    @cached_property
    def namesakes(self) -> bool:
        """Several rows could be the one that the clause is about: none has just that name, or several have."""
        only_looks = self.clause.intent in (Intent.VIEW, Intent.ASK, Intent.SEARCH)
        for slot in (each for each in self.sought if each.part is not Part.TARGET):
            rows = [each for each in self.controls if names(each.label, slot)]
            exact = {each.detail for each in rows if squeezed(each.label) == squeezed(slot.text)}
            if len({each.label for each in rows}) > 1 and not exact:
                return True
            # Two mails from one sender are two things. One person who is listed twice is not.
            if len(exact - {""}) > 1 and slot.part is Part.SUBJECT and not only_looks:
                return True
        return False

    @cached_property
    def may_confirm(self) -> bool:
        """Nothing that this page could supply is still lacking."""
        page, stretch = self.page, self.stretch
        if self.work or (self.progress.error and not page.popup):
            return False
        if self.clause.intent in (Intent.DELETE, Intent.VIEW, Intent.ASK) and not page.popup:
            return False
        offers = page.having(Role.PLAIN, Role.OPTION, Role.FIELD) or page.wheels
        edited = any(deed.edits and deed.after.place == page.place for deed in stretch.deeds[-1:])
        choosing = self.clause.intent in (Intent.SET, Intent.SWITCH) and len(page.having(Role.OPTION, Role.SWITCH)) > 1
        if choosing and self.progress.missing and not any(deed.edits for deed in stretch.deeds):
            return False
        # A file is often named on the page after the one that sets it up.
        later = self.clause.intent is Intent.OTHER and not page.having(Role.FIELD)
        lacking = [slot for slot in stretch.pending if not (later and slot.part is Part.TITLE)]
        if lacking and offers and (page.wheels or not page.popup or not edited):
            return False
        return page.popup or self.progress.unsaved or bool(found(self.clause.terms, terms("save send confirm")))
