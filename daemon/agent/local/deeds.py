"""A run's history as what was done to which control, less whatever was backed out of."""

from collections.abc import Sequence
from dataclasses import dataclass

from sideclaw.daemon.agent.local.control import Control, Role
from sideclaw.daemon.agent.local.page import Page
from sideclaw.daemon.agent.local.words import SIGNS, says, squeezed
from sideclaw.daemon.agent.moves import Fill, Move, Past, Perform, Read, TouchElement
from sideclaw.edge.devices.actions import DoubleTap, Key, LongPress, Press, Tap
from sideclaw.edge.devices.formats import shows

BACK = Perform(Press(Key.BACK))
ENTER = Perform(Press(Key.ENTER))


@dataclass(frozen=True)
class Deed:
    move: Move
    before: Page
    after: Page
    control: Control | None
    notices: tuple[str, ...]

    @property
    def touched(self) -> Control | None:
        return None if isinstance(self.move, Fill) else self.control

    @property
    def role(self) -> Role | None:
        return self.touched.role if self.touched else None

    @property
    def typed(self) -> str | None:
        """The text that went into a field, unless the field is still there and holds something else."""
        if not isinstance(self.move, Fill):
            return None
        text, field = self.move.text, self.move.element
        if field.password or "{{secret:" in text:
            return text
        held = [each.text for each in self.after.elements if each.editable and each.id == field.id]
        return text if not held or any(shows(each, text) or squeezed(text) in squeezed(each) for each in held) else None

    @property
    def changed(self) -> bool:
        return self.before.state != self.after.state or self.before.place != self.after.place or bool(self.notices)

    @property
    def edits(self) -> bool:
        if isinstance(self.move, Fill):
            return not (self.control and self.control.role is Role.SEARCH)
        return self.role in (Role.OPTION, Role.SWITCH)

    @property
    def commits(self) -> bool:
        return self.role is Role.CONFIRM

    @property
    def refused(self) -> bool:
        """A form's button was pressed, and the form stayed as it was with no word of success."""
        stayed = self.before.state == self.after.state and bool(self.before.having(Role.FIELD))
        return self.commits and stayed and not any(says(notice, SIGNS["succeeded"]) for notice in self.notices)

    @property
    def retreats(self) -> bool:
        return self.move == BACK or self.role in (Role.CANCEL, Role.UP)


def read_history(history: Sequence[Past]) -> list[Deed]:
    deeds: list[Deed] = []
    for past in history:
        before = deeds[-1].after if deeds and deeds[-1].after.screen is past.before else Page(past.before)
        deeds.append(Deed(past.move, before, Page(past.after), _control(past.move, before), past.notices))
    return deeds


def _control(move: Move, page: Page) -> Control | None:
    match move:
        case TouchElement(element) | Fill(element):
            return page.control(element)
        case Perform(Tap(x, y) | DoubleTap(x, y) | LongPress(x, y)) if under := page.screen.element_at(x, y):
            return page.control(under)
    return None


def standing(deeds: Sequence[Deed]) -> list[Deed]:
    """`deeds` without those that Back or Cancel undid, and without dialogs that were only dismissed."""
    kept: list[Deed] = []
    for deed in deeds:
        kept.append(deed)
        if not (deed.retreats and deed.changed):
            continue
        discards = deed.role is Role.CANCEL or bool(deed.before.having(Role.CONFIRM))
        for index in reversed(range(len(kept) - 1)):
            earlier = kept[index]
            applied = earlier.edits and not discards and not earlier.before.having(Role.CONFIRM)
            if applied or earlier.commits or isinstance(earlier.move, Read):
                break
            if earlier.before.place == deed.after.place or earlier.before.place != deed.before.place:
                del kept[index:]
                break
    return kept


def unsaved(deeds: Sequence[Deed], page: Page) -> bool:
    """Something was edited, and the button that would keep it is still there to be pressed."""
    for deed in reversed(deeds):
        if deed.commits and not deed.before.popup:
            return deed.refused
        if deed.edits or deed.before.wheels:
            in_dialog = deed.before.popup and deed.before.screen.activity == page.screen.activity
            spent = any(each.commits and each.before.place == page.place for each in deeds) and not page.popup
            return bool(page.having(Role.CONFIRM)) and ((in_dialog and not spent) or deed.after.place == page.place)
    return False


def committed(deeds: Sequence[Deed]) -> bool:
    """Some edit was confirmed, or there was nothing to confirm it with."""
    return any(deed.edits or deed.commits for deed in deeds) and not unsaved(deeds, deeds[-1].after)
