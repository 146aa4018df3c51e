"""Sends an exploring run's moves through its gateway, within a budget, and keeps the screen that they lead to."""

from sideclaw.daemon.agent.aiming import Sendable, aim
from sideclaw.daemon.agent.guard.gateway import UNSEEN, Gateway
from sideclaw.daemon.agent.mapping.survey import page_scroller, survey
from sideclaw.daemon.agent.moves import Decision, Direction, Perform, Scroll, Who
from sideclaw.daemon.agent.page import read_page
from sideclaw.daemon.agent.signature import signature
from sideclaw.daemon.skills.appmap import MappedScreen
from sideclaw.edge.devices.actions import Key, OpenApp, Press, Touch
from sideclaw.edge.devices.covers import cover_of
from sideclaw.edge.devices.device import App
from sideclaw.edge.errors import Code, DeviceError
from sideclaw.models.text import Embedder

WAIT_SECONDS, MAX_WAITS = 0.7, 6
_TO_REOPEN = 2
"""The steps that starting the app afresh may take."""
_BACK = Perform(Press(Key.BACK))


class SpentError(Exception):
    """The budget has only the steps left that put the app back on its first page."""


class Walker:
    def __init__(self, gateway: Gateway, embedder: Embedder, app: App, budget: int) -> None:
        self.gateway, self.embedder, self.app, self.budget = gateway, embedder, app, budget
        self.screen = self.before = UNSEEN
        self.steps, self.went_back = 0, False

    @property
    def sight(self) -> MappedScreen | None:
        """The current screen as the app map sees it. None outside the app, and where the app reports no elements."""
        screen = self.screen
        is_readable = screen.app == self.app.id and screen.elements and not screen.from_pixels
        return survey(screen, self.embedder) if is_readable else None

    @property
    def is_obstructed(self) -> bool:
        return self.sight is None or self.sight.page.dialog

    @property
    def has_changed(self) -> bool:
        """Whether the last move changed the screen."""
        return signature(self.screen) != signature(self.before)

    def is_harmless(self, move: Sendable) -> bool:
        """Whether the risk judge finds the move harmless.

        The policy's approvals are for requests, and do not count here.
        """
        try:
            action = aim(move, self.screen)
        except DeviceError:
            return False
        is_covered = isinstance(action, Touch) and cover_of(action, self.screen.covers)
        return not is_covered and not self.gateway.judge(action, self.screen)

    def reopen(self, *, to_tidy_up: bool = False) -> None:
        self.act(Perform(OpenApp(self.app.handle, fresh=True)), "go to the first page", to_tidy_up=to_tidy_up)

    def back(self) -> None:
        self.act(_BACK, "go back")

    def scroll(self, direction: Direction) -> bool:
        """Scroll the page, and return whether the screen changed."""
        scroller = page_scroller(self.screen)
        if scroller is None or self.screen.has_keyboard or not self.is_harmless(Scroll(scroller, direction)):
            return False
        self.act(Scroll(scroller, direction), "see the rest of the page")
        return self.has_changed

    def act(self, move: Sendable, reason: str, *, to_tidy_up: bool = False) -> bool:
        """Send a move, and look. False where the screen had moved on, so that nothing was sent."""
        if self.steps >= self.budget - _TO_REOPEN and not to_tidy_up:
            raise SpentError
        is_sent = True
        try:
            self.gateway.send(Decision(move, Who.MAP, None, True, reason), self.screen)
        except DeviceError as error:
            if error.code is not Code.STALE_SCREEN:
                raise
            is_sent = False
        self.steps, self.went_back, self.before = self.gateway.journal.next_step - 1, move == _BACK, self.screen
        self._look()
        return is_sent

    def _look(self) -> None:
        for _ in range(MAX_WAITS):
            try:
                self.screen = self.gateway.look()
            except DeviceError as error:
                if error.code is not Code.SECURE:
                    raise
                self.screen = UNSEEN
            if self.screen is UNSEEN or not read_page(self.screen, self.embedder).is_loading:
                return
            self.gateway.cancel.wait(WAIT_SECONDS)
