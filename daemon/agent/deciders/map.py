"""Takes the shortest known path to a label that says what the intent is about, one checked screen at a time."""

from dataclasses import dataclass

from sideclaw.daemon.agent.deciders.leads import Lead, best_lead
from sideclaw.daemon.agent.mapping.survey import page_scroller
from sideclaw.daemon.agent.meaning import Meaning
from sideclaw.daemon.agent.moves import Decision, Move, Scroll, Situation, TouchElement, Wait, Who
from sideclaw.daemon.agent.page import ControlRole
from sideclaw.daemon.agent.referee.past_steps import BACK, made_before
from sideclaw.daemon.agent.referee.progress import GESTURES, WRITING, IntentProgress
from sideclaw.daemon.skills.appmap import AppMap, Hop, MappedScreen, PageKind, WayKind
from sideclaw.daemon.skills.atlas import Atlas
from sideclaw.daemon.skills.intents import Act
from sideclaw.daemon.skills.prompting import quoted
from sideclaw.daemon.skills.templates import fill
from sideclaw.models.chat import Caller

MAX_LEADS = 3
_WAYS = (WayKind.LINK, WayKind.MENU, WayKind.TAB)
"""The ways that a path may take. A list's sample row is left out: it would open the wrong person or thing."""
_NOT_BY_PAGES = (*GESTURES, *WRITING, Act.CALL, Act.TYPE, Act.SEARCH)


@dataclass(frozen=True)
class _Sent:
    move: Move
    app_map: AppMap
    origin: int
    hop: Hop
    """For a scroll, a hop that stays on its page."""


class MapDecider:
    """Serves one intent. Once the map has proved wrong, it proposes no more moves."""

    def __init__(self, atlas: Atlas, meaning: Meaning) -> None:
        self._atlas, self._meaning = atlas, meaning
        self._sent: _Sent | None = None
        self._is_wrong = False

    def decide(self, situation: Situation, caller: Caller) -> Decision | None:
        app_map = situation.app_map or AppMap.model_construct(app=situation.screen.app)
        if self._is_wrong or not (app_map.pages or self._sent):
            return None
        progress = IntentProgress(situation, self._meaning)
        if progress.page.is_loading or progress.act in _NOT_BY_PAGES:
            return None
        sight = self._atlas.survey(situation.screen)
        here = self._arrival(app_map, sight, progress)
        # After an edit, leaving the page would lose it. After a commit, there is nowhere left to go.
        if here is None or any(step.edits or step.commits for step in progress.tried):
            return None
        if (goal := self._goal(app_map, here, progress)) is None:
            return None
        label, path = goal
        if not path and label in sight.page.labels:
            return None
        hop = path[0] if path else Hop(None, here)
        if (move := self._move(app_map, here, sight, progress, hop, label)) is None:
            return None
        self._sent = _Sent(move, app_map, here, Hop(None, here) if isinstance(move, Scroll) else hop)
        return Decision(move, Who.MAP, None, True, f"the app map has {quoted(label, 60)} this way")

    def _arrival(self, app_map: AppMap, sight: MappedScreen, progress: IntentProgress) -> int | None:
        """The page in front. None where it is unknown, or is not the one that the last hop was to lead to."""
        sent, self._sent = self._sent, None
        last = next((step for step in reversed(progress.tried) if not isinstance(step.move, Wait)), None)
        if not (sent and last and last.move == sent.move):
            return app_map.place(sight.page)
        if isinstance(sent.move, Scroll) and app_map == sent.app_map:
            return sent.origin
        here = app_map.place(sight.page, expected=sent.hop.to) if app_map == sent.app_map else None
        if here == sent.hop.to:
            return here
        if sent.hop.way:
            # The wrong way is removed. Reflection records where it does lead when the run ends.
            self._correct(sent.app_map, sent.app_map.without_door(sent.origin, sent.hop.way.target), sent.origin)
            return None
        # Back leads to wherever the page was opened from, which no map can know.
        return here

    def _goal(self, app_map: AppMap, here: int, progress: IntentProgress) -> tuple[str, tuple[Hop, ...]] | None:
        """The label to go to, and the path to its page. Where the label is a door, the path goes through it."""
        stays = bool(progress.item) and progress.at_item
        may_leave = not stays and all(map(progress.page.is_blank, progress.page.having(ControlRole.FIELD)))
        paths = app_map.paths(here, [WayKind.MENU] if stays else _WAYS, back=may_leave)
        pages = [n for n in paths if app_map.pages[n].kind is not PageKind.ITEM or stays or n == here]
        spent: list[str] = []
        while len(spent) < MAX_LEADS and (lead := best_lead(app_map, pages, progress, spent)):
            if (arrival := self._arrived_at(lead, app_map, progress)) is None:
                return lead.label, (*paths[lead.page], *([Hop(lead.door, lead.door.to)] if lead.door else []))
            # After arriving, the local decider took over. The lead was wrong only if that decider went back.
            if not any(step.retreats for step in progress.tried[arrival:]):
                break
            spent.append(lead.label)
        return None

    def _arrived_at(self, lead: Lead, app_map: AppMap, progress: IntentProgress) -> int | None:
        """The number of the step that took the lead's door, or was made with its label in sight."""
        for number, step in enumerate(progress.tried):
            if step.mark is not None or step.before.app != app_map.app:
                continue
            if step.moved and step.touched and step.touched.label == lead.label:
                return number
            page = None if lead.door else self._atlas.survey(step.before).page
            if page and lead.label in page.labels and app_map.place(page) == lead.page:
                return number
        return None

    def _move(
        self, app_map: AppMap, here: int, sight: MappedScreen, progress: IntentProgress, hop: Hop, label: str
    ) -> Move | None:
        page, screen = app_map.pages[here], progress.page.screen
        if hop.to != here and hop.way is None:
            self._is_wrong = bool(made_before(BACK, progress.situation))
            return None if self._is_wrong else BACK
        move: Move | None = None
        # A map may be old or imported, so the control must also look like a link on today's screen.
        if hop.way and (door := sight.door(page, hop.way.target)):
            move = TouchElement(door.element)
        elif scroller := page_scroller(screen):
            move = Scroll(scroller, page.direction(fill(hop.way.target.label, {}) if hop.way else label, sight.page))
        if move and not made_before(move, progress.situation):
            return move
        if isinstance(move, TouchElement):
            self._is_wrong = True
        elif hop.way:
            self._correct(app_map, app_map.without_door(here, hop.way.target), here)
        else:
            self._correct(app_map, app_map.without_label(here, label), here)
        return None

    def _correct(self, wrong: AppMap, right: AppMap, page: int) -> None:
        self._is_wrong = True
        self._atlas.replace(wrong, right.changed(page, explored=False))
