"""The app maps in the bank, which every run and demonstration adds to."""

from collections.abc import Callable, Sequence

from sideclaw.daemon.bank import derivations, skills
from sideclaw.daemon.bank.bank import Bank
from sideclaw.daemon.skills.anchors import anchor
from sideclaw.daemon.skills.appmap import AppMap, Page, Way, page_of
from sideclaw.daemon.skills.deriving import confirmation
from sideclaw.daemon.skills.layout import front, is_dialog, is_loading, name_of
from sideclaw.daemon.skills.routine import Verb
from sideclaw.daemon.skills.selectors import single_out
from sideclaw.daemon.skills.trace import Transition
from sideclaw.daemon.skills.vocabulary import WAY_BACK
from sideclaw.edge.devices.screen import Screen


class Atlas:
    """Safe from any thread."""

    def __init__(self, bank: Bank, excluded: Callable[[str], bool] = lambda app: False) -> None:
        """No page of an `excluded` app is charted."""
        self._bank, self._excluded = bank, excluded

    def of(self, app: str) -> AppMap:
        stored = skills.app_map(self._bank, app)
        return AppMap.model_validate_json(stored) if stored else AppMap.model_construct(app=app, pages=())

    def all(self) -> list[AppMap]:
        return [self.of(app) for app in skills.mapped_apps(self._bank)]

    def join(self, other: AppMap) -> None:
        with self._bank.write():
            self._save(self.of(other.app).joined(other))

    def chart(self, transitions: Sequence[Transition]) -> None:
        """A page of another app that a tap opened, such as a gallery, is charted in the map of either."""
        transitions = [
            transition
            for transition in transitions
            if self._may_chart(transition.before) and self._may_chart(transition.after)
        ]
        for app in dict.fromkeys(transition.before.app for transition in transitions):
            # Read under the writer, or pages that are forgotten meanwhile would be written back.
            with self._bank.write():
                before = after = self.of(app)
                visited: list[int | None] = []
                for transition in transitions:
                    if transition.before.app == app:
                        after = _with_transition(after, transition, visited)
                if after != before:
                    self._save(after)
                    known = dict(enumerate(map(_words, before.pages)))
                    grown = (n for n, page in enumerate(after.pages) if n not in known or _words(page) - known[n])
                    derivations.note_pages(self._bank, app, grown)

    def _may_chart(self, screen: Screen) -> bool:
        return bool(screen.app) and not (screen.from_pixels or is_loading(screen) or self._excluded(screen.app))

    def _save(self, app_map: AppMap) -> None:
        skills.save_app_map(self._bank, app_map.app, app_map.model_dump_json(exclude_defaults=True))


def _words(page: Page) -> set[object]:
    return {*page.labels, *(way.target for way in page.ways)}


def _with_transition(app_map: AppMap, transition: Transition, visited: list[int | None]) -> AppMap:
    app_map, origin = app_map.with_page(page_of(transition.before))
    visited.append(origin)
    if transition.verb is Verb.SCROLL and origin is not None:
        return app_map.with_page(page_of(transition.after), origin)[0]
    target = anchor(transition, "") if transition.verb is Verb.TAP else None
    if origin is None or target is None:
        return app_map
    app_map, to = app_map.with_page(page_of(transition.after))
    # A walk must do nothing but go deeper: it takes no way that commits, closes a dialog or leads back.
    closes = (
        is_dialog(transition.before) and confirmation(target, transition.before) and not is_dialog(transition.after)
    )
    if to is None or to in visited or transition.risky or closes or WAY_BACK.fullmatch(name_of(target)):
        return app_map
    selector = single_out(target, transition.before, front(transition.before), {}, "")
    return app_map.with_way(origin, Way(target=selector, to=to))
