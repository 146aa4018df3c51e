"""Explores an app through its doors, the controls that only navigate, and fills its map.

The map also holds what is left to open, so that a later run can go on.
"""

from collections.abc import Callable
from contextlib import suppress

from sideclaw.daemon.agent.mapping.walker import SpentError, Walker
from sideclaw.daemon.agent.moves import Direction, TouchElement
from sideclaw.daemon.agent.page import ControlRole, read_page
from sideclaw.daemon.agent.pending import BlockedError
from sideclaw.daemon.bank.runs import Outcome, RunStatus
from sideclaw.daemon.errors import Code, DaemonError
from sideclaw.daemon.plurals import counted
from sideclaw.daemon.skills.appmap import (
    DOORS,
    MAX_PAGES,
    MAX_WAYS,
    AppMap,
    Exit,
    Hop,
    MappedPage,
    MappedScreen,
    PageKind,
    Way,
    WayKind,
)
from sideclaw.daemon.skills.atlas import Atlas
from sideclaw.daemon.skills.cancellation import stopped_by_person
from sideclaw.daemon.skills.routine import Selector
from sideclaw.daemon.skills.templates import fill

MAX_SCROLLS = 15
"""The most scrolls of one page."""
MAX_HOPS = 12
"""The most hops from a finished page to the next unfinished one. More than that is going round in circles."""
MAX_TURNS = 6
"""The most taps spent on restoring a row that cycles through its values."""


class Explorer:
    def __init__(self, walker: Walker, atlas: Atlas, report: Callable[[str], None]) -> None:
        self._walker, self._atlas, self._report = walker, atlas, report
        self._map = self._stored = atlas.of(walker.app.id)
        self._here: int | None = None
        """The page in front. None where it is not in the map."""
        self._starts: set[int] = set()
        """The pages that the app has opened on. A map may also have those of another device's version."""
        self._tabs: set[Selector] = set()
        self._warnings: list[str] = []
        """Warnings for the person about rows that were taken for doors, and turned out not to be."""

    def run(self) -> Outcome:
        known = len(self._map.pages)
        try:
            with suppress(SpentError):
                self._walk()
            self._save()
            if self._here is None or not self._page.top:
                self._walker.reopen(to_tidy_up=True)
        except BlockedError as blocked:
            # Exploring never does anything that needs the person's approval.
            raise DaemonError(Code.BUSY, f"It stopped, and keeps what it found. {blocked.pending.question}") from None
        return Outcome(RunStatus.DONE, self._summary(known))

    def _walk(self) -> None:
        self._start()
        hops, is_fresh = 0, True
        while len(self._map.pages) < MAX_PAGES:
            self._save()
            if self._here is not None and self._page.is_unfinished:
                (self._open_next if self._page.explored else self._read_through)(self._here)
                hops, is_fresh = 0, False
            elif hops < MAX_HOPS and (hop := self._next_hop()):
                self._take(hop)
                hops += 1
            elif is_fresh or not self._left:
                break
            else:
                self._start()
                hops, is_fresh = 0, True

    def _start(self) -> None:
        walker, is_first = self._walker, not self._walker.steps
        name = walker.app.name
        walker.reopen()
        if is_first and walker.gateway.drafts(walker.screen).unsaved():
            why = f"{name} shows text that may not be saved, which exploring would lose. Close that page first."
            raise DaemonError(Code.BUSY, why)
        if walker.is_obstructed:
            walker.back()
        if walker.is_obstructed:
            why = f"{name} does not open on a page whose elements can be read. Open it, and close what it asks."
            raise DaemonError(Code.NOT_SEEN, why)
        self._map = self._map.model_copy(update={"name": name})
        self._arrive(*self._map.with_sight(self._sight, self._map.place(self._sight.page)))
        if self._here is not None:
            self._starts.add(self._here)
            self._map = self._map.changed(self._here, top=True, explored=self._page.explored and self._page.top)

    def _read_through(self, number: int) -> None:
        """Scroll for as long as that shows more of the app's own labels, and note each door."""
        for _ in range(MAX_SCROLLS):
            self._note_doors(number, self._sight.doors(self._page))
            has_rows = set(self._sight.page.labels).difference(self._sight.page.marks)
            if self._page.kind is PageKind.ITEM or not has_rows or not self._scroll("down"):
                break
        self._map = self._map.changed(number, explored=True)

    def _note_doors(self, number: int, doors: list[Exit]) -> None:
        tabs = [each.target for each in doors if each.kind is WayKind.TAB]
        # A tab leads to the same page from each of its neighbours, so it is opened only once.
        beside = (page for page in self._map.pages if all(_label(tab) in page.labels for tab in tabs))
        for way in [way for page in beside for way in page.ways if way.kind is WayKind.TAB and way.target in tabs]:
            self._map = self._map.with_way(number, way)
        opened = {way.target for way in self._page.ways if way.kind in DOORS}
        new = (each.target for each in doors if each.target not in opened and self._may_open(each.target))
        self._map = self._map.changed(number, unopened=tuple(dict.fromkeys([*self._page.unopened, *new]))[:MAX_WAYS])

    def _open_next(self, origin: int) -> None:
        """Open the page's next door. Visible doors come first and tabs last, since Back does not return from a tab."""
        page = self._page
        self._tabs.update(each.target for each in self._sight.exits if each.kind is WayKind.TAB)
        target = min(page.unopened, key=lambda each: (each in self._tabs, not self._sight.door(page, each)))
        door = self._tap(target)
        self._map = self._map.without_door(origin, target)
        if door is None:
            return
        if (sight := self._walker.sight) is None:
            self._here = None
        elif self._walker.has_changed:
            self._arrive(*self._map.with_arrival(origin, door, sight))
        if self._here is None:
            return
        if door.kind is WayKind.LINK and (warning := self._side_effect(origin, door)):
            self._warnings.append(warning)
            self._report(f"{warning} The rest of its page is left alone.")
            self._map = self._map.changed(origin, unopened=tuple(e for e in page.unopened if e in self._tabs))
        elif self._here != origin or door.kind is WayKind.TAB:
            self._link(origin, Way(target=target, to=self._here, kind=door.kind))
        else:
            # The row may have unfolded.
            doors = (each for each in self._sight.doors(self._page) if each.target.label)
            self._note_doors(origin, [each for each in doors if _label(each.target) not in page.labels])

    def _link(self, origin: int, way: Way) -> None:
        self._map = self._map.with_way(origin, way)
        if way.kind is WayKind.TAB and self._map.pages[origin].top:
            self._map = self._map.changed(way.to, top=True)
            for number, page in enumerate(self._map.pages):
                if page.top and way.target in page.unopened:
                    self._map = self._map.with_way(number, way)

    def _side_effect(self, origin: int, door: Exit) -> str:
        """A warning if the tap acted instead of opening a page, else "".

        It acted if it changed its row's value, moved a tick or went back a page.
        """
        label = _label(door.target)
        if self._here != origin:
            has_acted = self._here is not None and len(self._map.paths(origin, ()).get(self._here, ())) == 1
        elif (now := self._sight.door(self._page, door.target)) and now.value != door.value:
            if self._restore_value(door, now):
                return f'"{label}" changed its value when it was tapped, and was put back.'
            has_acted = True
        else:
            pages = (read_page(screen, self._walker.embedder) for screen in (self._walker.before, self._walker.screen))
            then, ticks = (
                {e.label: e.on for e in page.having(ControlRole.SWITCH, ControlRole.OPTION)} for page in pages
            )
            has_acted = any(ticks.get(name, on) != on for name, on in then.items())
        return f'Check "{label}": it opened no page, and may have set something.' if has_acted else ""

    def _restore_value(self, door: Exit, now: Exit) -> bool:
        """Tap a row until it has its old value again, and return whether it does.

        A row that cycles through its values looks like one that lists them, until it has been tapped.
        """
        self._report(f'"{_label(door.target)}" has changed its value, which is now put back.')
        seen: set[str] = set()
        while now.value not in (door.value, *seen) and len(seen) < MAX_TURNS:
            seen.add(now.value)
            if not self._walker.is_harmless(TouchElement(now.element)):
                break
            self._walker.act(TouchElement(now.element), "put its value back", to_tidy_up=True)
            here, self._here = self._here, self._locate(self._here)
            if self._here != here or (turned := self._sight.door(self._page, door.target)) is None:
                break
            now = turned
        return now.value == door.value

    def _next_hop(self) -> Hop | None:
        if not self._left:
            return None
        if self._here is None:
            return Hop(None, 0) if self._walker.is_obstructed and not self._walker.went_back else None
        paths = self._map.paths(self._here, DOORS)
        return next((path[0] for number, path in paths.items() if path and self._map.pages[number].is_unfinished), None)

    def _take(self, hop: Hop) -> None:
        origin = self._here
        if hop.way is None:
            self._walker.back()
        if hop.way is None or self._tap(hop.way.target):
            self._here = self._locate(hop.to)
        if hop.way and origin is not None and self._here != hop.to:
            self._map = self._map.without_door(origin, hop.way.target)

    def _tap(self, target: Selector) -> Exit | None:
        """Scroll to a door and tap it. None where it is no longer there, or no longer a door."""
        origin, direction = self._here, self._page.direction(_label(target), self._sight.page)
        # A bar may hide as its page is scrolled, and come back only on the way up.
        ways: list[Direction] = ["down", "up"] if direction == "down" else ["up"]
        for _ in range(2 * MAX_SCROLLS):
            if not (door := self._sight.door(self._page, target)):
                if not self._scroll(ways[0]):
                    del ways[0]
                goes_on = bool(ways) and self._here == origin
            elif not self._may_open(target):
                break
            elif self._walker.act(TouchElement(door.element), "it only opens a page"):
                return door
            else:
                self._here = self._locate(origin)
                goes_on = self._here == origin
            if not goes_on:
                break
        return None

    def _scroll(self, direction: Direction) -> bool:
        """Scroll, and return whether the page has moved and is still in front."""
        has_moved, sight = self._walker.scroll(direction), self._walker.sight
        if sight is None or (sight.page.activity, sight.page.dialog) != (self._page.activity, self._page.dialog):
            self._here = self._locate(None)
            return False
        self._map = self._map.with_sight(sight, self._here)[0]
        return has_moved

    def _may_open(self, target: Selector) -> bool:
        """Whether every control that matches `target` is harmless.

        A list's rows all do the same, so if one dials, none is opened.
        """
        doors = (each for each in self._sight.doors(self._page) if each.target == target)
        return all(self._walker.is_harmless(TouchElement(each.element)) for each in doors)

    def _locate(self, expected: int | None) -> int | None:
        return self._map.place(sight.page, expected=expected) if (sight := self._walker.sight) else None

    def _arrive(self, app_map: AppMap, number: int | None) -> None:
        is_new = len(app_map.pages) > len(self._map.pages)
        self._map, self._here = app_map, number
        if is_new:
            heading = f": {self._page.heading}" if self._page.heading else ""
            self._report(f"Page {len(app_map.pages)}{heading} (step {self._walker.steps} of {self._walker.budget})")

    def _save(self) -> None:
        # A cancelled run saves nothing more, since forgetting the run would miss what was written after its end.
        if self._walker.gateway.cancel.is_set():
            raise stopped_by_person()
        if self._map != self._stored and not self._atlas.replace(self._stored, self._map):
            raise DaemonError(Code.BUSY, "The app's map was changed meanwhile. Explore it again to go on.")
        self._stored = self._map

    def _summary(self, known: int) -> str:
        pages, left, app = len(self._map.pages), self._left, self._walker.app
        steps = counted(self._walker.steps, "step")
        found = f"The map of {app.name} has {counted(pages, 'page')} ({pages - known} new), after {steps}."
        more = f"At least {left} more could be opened: explore it again to go on." if left else ""
        more = "It holds no more." if pages >= MAX_PAGES else more
        return " ".join(filter(None, [found, more, *self._warnings, f"See it with `sideclaw skills show {app.id}`."]))

    @property
    def _left(self) -> int:
        return self._map.unopened(self._starts)

    @property
    def _sight(self) -> MappedScreen:
        assert self._walker.sight is not None
        return self._walker.sight

    @property
    def _page(self) -> MappedPage:
        assert self._here is not None
        return self._map.pages[self._here]


def _label(target: Selector) -> str:
    return fill(target.label, {})
