"""The app maps in the bank, which every run and demonstration adds to."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache

from sideclaw.daemon.bank import derivations, skills
from sideclaw.daemon.bank.bank import Bank
from sideclaw.daemon.skills.appmap import AppMap, MappedPage, MappedScreen, Way, WayKind
from sideclaw.daemon.skills.deriving import is_confirmation
from sideclaw.daemon.skills.english import WAY_BACK
from sideclaw.daemon.skills.layout import is_dialog, is_loading, name_of
from sideclaw.daemon.skills.routine import Verb
from sideclaw.daemon.skills.trace import Transition
from sideclaw.edge.devices.screen import Screen
from sideclaw.models.errors import ModelError


class Atlas:
    """Safe from any thread."""

    def __init__(
        self, bank: Bank, survey: Callable[[Screen], MappedScreen], excluded: Callable[[str], bool] = lambda app: False
    ) -> None:
        """No page of an `excluded` app is recorded."""
        self._bank, self.survey, self._excluded = bank, survey, excluded
        # A run asks for the same map at every step. The key is the stored text, so a changed map is never missed.
        self._parsed = lru_cache(maxsize=1)(AppMap.model_validate_json)

    def of(self, app: str) -> AppMap:
        stored = skills.app_map(self._bank, app)
        return self._parsed(stored) if stored else AppMap.model_construct(app=app)

    def all(self) -> list[AppMap]:
        return [self.of(app) for app in skills.mapped_apps(self._bank)]

    def join(self, other: AppMap) -> None:
        with self._bank.write():
            self._save(self.of(other.app).joined(other))

    def drop(self, app: str) -> None:
        with self._bank.write():
            skills.save_app_map(self._bank, app, None)
            derivations.drop_pages(self._bank, app)

    def replace(self, before: AppMap, after: AppMap) -> bool:
        """Store `after`, unless the stored map is no longer `before`, and say whether it was stored.

        The check matters because pages may have been forgotten in the meantime.
        """
        with self._bank.write():
            if self.of(before.app) != before:
                return False
            if after != before:
                self._save(after)
                changed = ((n, page) for n, page in enumerate(after.pages) if (page,) != before.pages[n : n + 1])
                grown = (n for n, page in changed if n >= len(before.pages) or _words(page) - _words(before.pages[n]))
                derivations.note_pages(self._bank, after.app, grown)
        return True

    def chart(self, transitions: Sequence[Transition]) -> None:
        """Add the pages and ways of `transitions` to the maps.

        A page of another app that a tap opened, such as a gallery, may go into the maps of both apps.
        """
        transitions = [each for each in transitions if self._may_chart(each.before) and self._may_chart(each.after)]
        # Without the embedder, the app's words cannot be told from the person's. That must not fail the run.
        with suppress(ModelError):
            for app in dict.fromkeys(transition.before.app for transition in transitions):
                before = after = self.of(app)
                visited: list[int | None] = []
                for transition in (each for each in transitions if each.before.app == app):
                    after = self._with_transition(after, transition, visited)
                self.replace(before, after)

    def _may_chart(self, screen: Screen) -> bool:
        return bool(screen.app) and not (screen.from_pixels or is_loading(screen) or self._excluded(screen.app))

    def _save(self, app_map: AppMap) -> None:
        skills.save_app_map(self._bank, app_map.app, app_map.as_stored())

    def _with_transition(self, app_map: AppMap, transition: Transition, visited: list[int | None]) -> AppMap:
        screen, view = transition.before, self.survey(transition.before)
        app_map, origin = app_map.with_sight(view, app_map.place(view.page))
        visited.append(origin)
        if origin is None:
            return app_map
        if transition.verb is Verb.SCROLL:
            return app_map.with_sight(self.survey(transition.after), origin)[0]
        touched = screen.receiver(transition.element) if transition.verb is Verb.TAP and transition.element else None
        if (by := next((each for each in view.exits if screen.receiver(each.element) == touched), None)) is None:
            return app_map
        app_map, to = app_map.with_arrival(origin, by, self.survey(transition.after))
        # Following the map must only go deeper, so no way is kept that commits, closes a dialog or leads back.
        closes = is_dialog(screen) and is_confirmation(by.element, screen) and not is_dialog(transition.after)
        if to is None or to in visited or transition.risky or closes or WAY_BACK.fullmatch(name_of(by.element)):
            return app_map
        kind = by.kind if by in view.doors(app_map.pages[origin]) else WayKind.TAP
        return app_map.with_way(origin, Way(target=by.target, to=to, kind=kind))


def _words(page: MappedPage) -> set[object]:
    return {*page.labels, *page.unopened, *(way.target for way in page.ways)}
