"""Walks a routine, one screen at a time. It only says what to do next, and touches nothing."""

from dataclasses import dataclass, field
from typing import Literal

from sideclaw.daemon.skills.contracts import Finding, Verdict, check, locate
from sideclaw.daemon.skills.layout import is_loading, scroller, switch_of
from sideclaw.daemon.skills.routine import Routine, Step, Verb
from sideclaw.daemon.skills.templates import Arguments, extract
from sideclaw.daemon.skills.trace import looks_alike
from sideclaw.edge.devices.actions import Key
from sideclaw.edge.devices.screen import Element, Screen

PATIENCE = 2
"""How often to wait for a screen that looks finished but is the wrong one."""
LOADING_PATIENCE = 12
MAX_SCROLLS = 60
_POPUP_TIMES = 2
_OFFERS = 4
"""A step is offered again when it was not sent: the screen had moved on, or its field did not take the focus."""


@dataclass(frozen=True)
class Take:
    step: Step
    number: int | None
    """None for getting past a pop-up or a keyboard."""
    target: Element | None


@dataclass(frozen=True)
class Enter:
    fresh: bool


@dataclass(frozen=True)
class Seek:
    scroller: Element
    direction: Literal["up", "down"]


@dataclass(frozen=True)
class Pause:
    why: str


@dataclass(frozen=True)
class Reveal:
    """Close the keyboard, which may be hiding what the contract asks for."""


@dataclass(frozen=True)
class Arrived:
    pass


@dataclass(frozen=True)
class Stuck:
    why: str


Advice = Take | Enter | Seek | Pause | Reveal | Arrived | Stuck


@dataclass
class _Search:
    """What has been tried for the step in hand."""

    waits: int = 0
    offers: int = 0
    revealed: bool = False
    went_back: bool = False
    scrolled: list[Screen] = field(default_factory=list)
    directions: list[Literal["up", "down"]] = field(default_factory=lambda: ["down", "up"])


class Replay:
    def __init__(self, routine: Routine, done: int = 0, *, entered: bool = False) -> None:
        """`done` steps have been taken already. Once `entered`, the app is not opened."""
        self.routine, self.position = routine, done
        self._entries = [] if done or entered else [Enter(fresh=False), Enter(fresh=True)]
        self._search = _Search()
        self._popups: list[Step] = []
        self.seen: dict[int, Screen] = {}
        """The screen on which each contract held; the end's comes after the last step's."""

    def taken(self, number: int) -> None:
        if number >= self.position:
            self.position, self._search, self._entries = number + 1, _Search(), []

    def advise(self, screen: Screen, arguments: Arguments, *, patient: bool = True) -> Advice:
        """Unless `patient`, nothing is waited for, scrolled to or opened."""
        if popup := self._popup(screen, arguments):
            return popup
        steps = self.routine.steps
        while self.position < len(steps):
            step = steps[self.position]
            finding = self._find(step, screen, arguments)
            if finding.verdict is not Verdict.HOLDS:
                return self._recover(finding, screen, arguments) if patient else Stuck(finding.why)
            self.seen[self.position] = screen
            switch = finding.target and switch_of(finding.target, screen)
            if step.want is None or (switch and switch.checked != step.want):
                self._search.offers += 1
                is_futile = self._search.offers > _OFFERS
                return Stuck("the step has no effect") if is_futile else Take(step, self.position, finding.target)
            self.taken(self.position)
            if self.position < len(steps) and steps[self.position].optional:
                self.taken(self.position)
        finding = check(self.routine.end, screen, arguments)
        if finding.verdict is Verdict.HOLDS:
            self.seen[len(steps)] = screen
            return Arrived()
        return self._recover(finding, screen, arguments) if patient else Stuck(finding.why)

    def _find(self, step: Step, screen: Screen, arguments: Arguments) -> Finding:
        finding = locate(step, screen, arguments, self._search.scrolled)
        if finding.target and step.want is not None and switch_of(finding.target, screen) is None:
            return Finding(Verdict.BROKEN, "the switch's state cannot be read")
        if finding.target and step.verb is Verb.READ and extract(step.text, finding.target.label) is None:
            return Finding(Verdict.BROKEN, "the value is not where it was")
        return finding

    def _popup(self, screen: Screen, arguments: Arguments) -> Take | None:
        for popup in self.routine.popups:
            finding = locate(popup, screen, arguments)
            if finding.verdict is Verdict.HOLDS and self._popups.count(popup) < _POPUP_TIMES:
                self._popups.append(popup)
                return Take(popup, None, finding.target)
        return None

    def _recover(self, finding: Finding, screen: Screen, arguments: Arguments) -> Advice:
        search = self._search
        if finding.may_scroll and (seek := self._seek(screen)):
            return seek
        if len(self._entries) == 2 and screen.app != self.routine.app:
            return self._entries.pop(0)
        waits = LOADING_PATIENCE if is_loading(screen) else 0 if self._entries or search.scrolled else PATIENCE
        if search.waits < waits:
            search.waits += 1
            return Pause(finding.why)
        if self._entries:
            # The app was left on another page. Taking a later step from there could do it to the wrong thing.
            self._entries, self._search = [], _Search()
            return Enter(fresh=True)
        if screen.has_keyboard and not search.revealed:
            search.revealed = True
            return Reveal()
        return self._back_again(screen, arguments) or Stuck(finding.why)

    def _back_again(self, screen: Screen, arguments: Arguments) -> Take | None:
        """A Back that led to another page when it was taught has only closed the keyboard this time."""
        steps, before = self.routine.steps, self.seen.get(self.position - 1)
        if before is None or not before.has_keyboard or screen.has_keyboard or self._search.went_back:
            return None
        back, wanted = steps[self.position - 1], next((e.contract for e in steps[self.position :]), self.routine.end)
        if (back.verb, back.text) != (Verb.KEY, Key.BACK) or not wanted or wanted.activity in ("", screen.activity):
            return None
        self._search.went_back = True
        return Take(back, None, None) if locate(back, screen, arguments).verdict is Verdict.HOLDS else None

    def _seek(self, screen: Screen) -> Seek | None:
        """Down to the end of the list, and then up to its top."""
        search, holder = self._search, scroller(screen)
        if search.directions and search.scrolled and looks_alike(search.scrolled[-1], screen):
            search.directions.pop(0)
        if holder is None or not search.directions or len(search.scrolled) >= MAX_SCROLLS:
            return None
        search.scrolled.append(screen)
        return Seek(holder, search.directions[0])
