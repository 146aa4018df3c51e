"""Looks for a routine's item with the app's own search, where scrolling has not brought it into sight."""

from dataclasses import dataclass

from sideclaw.daemon.agent.moves import Fill, Move, Situation, TouchElement, Wait
from sideclaw.daemon.agent.page.control import ControlRole
from sideclaw.daemon.agent.page.page import read_page
from sideclaw.daemon.agent.referee.past_steps import ENTER
from sideclaw.daemon.skills.layout import front
from sideclaw.daemon.skills.routine import TOUCHES, Selector, Step, is_item_name
from sideclaw.daemon.skills.selectors import find
from sideclaw.daemon.skills.templates import Arguments, slot, slots
from sideclaw.edge.devices.screen import Element, Screen
from sideclaw.models.text import Embedder

_OPENINGS = 3
"""How many taps may be spent on opening the search. A button may open a page whose bar opens the field."""
_AFTER_TYPING: tuple[Move, ...] = (Wait(), ENTER, Wait(), Wait())
"""Some apps list what they find as it is typed, and others once it is sent."""


@dataclass
class ItemSearch:
    """One search for a step's item.

    The routine has no contract for the results page, so the next step's contract checks where the result led.
    """

    step: Step
    number: int
    name: str
    """The parameter that says which item."""
    since: int
    """How many moves had been made when the search began."""
    openings: int = 0

    @staticmethod
    def of(step: Step, number: int, situation: Situation) -> "ItemSearch | None":
        """A search for `step`, if that step opens the item.

        Among search results, a switch or a button in the item's row may be a different control.
        """
        names = slots(step.target.label) if step.target and step.verb in TOUCHES and step.want is None else []
        is_item = len(names) == 1 and is_item_name(names[0]) and not step.path
        # Whatever was typed before may be lost on the way, or was this very search.
        if not is_item or any(isinstance(past.move, Fill) for past in situation.history):
            return None
        return ItemSearch(step, number, names[0], len(situation.history))

    def advance(self, situation: Situation, arguments: Arguments, embedder: Embedder) -> Move | Element | None:
        """The next move, or the item once it is the only one of its name. None where the search has failed."""
        screen, moves = situation.screen, [past.move for past in situation.history[self.since :]]
        if self.step.contract is None or screen.app != self.step.contract.app:
            return None
        typed = next((at for at, move in enumerate(moves) if isinstance(move, Fill)), None)
        if typed is not None:
            if found := self._results(screen, arguments):
                return found[0] if len(found) == 1 else None
            return next(iter(_AFTER_TYPING[len(moves) - typed - 1 :]), None)
        self.openings += 1
        controls = read_page(screen, embedder).having(ControlRole.SEARCH) if self.openings <= _OPENINGS else []
        if field := next((each.element for each in controls if each.element.editable), None):
            return Fill(field, arguments[self.name])
        return next((TouchElement(each.element) for each in controls if not each.listed), None)

    def _results(self, screen: Screen, arguments: Arguments) -> list[Element]:
        """The results that match the item.

        Rows like the taught one go first, since a suggestion may only repeat the query.
        """
        assert self.step.target is not None
        among = [each for each in front(screen) if not each.editable]
        any_row = Selector(label=slot(self.name), part=self.step.target.part)
        found = find(self.step.target, screen, among, arguments)
        if not found and not self.step.target.near:
            found = [each for each in find(any_row, screen, among, arguments) if screen.receiver(each).touchable]
        return list({screen.receiver(each).index: each for each in found}.values())
