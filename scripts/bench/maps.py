"""What lies behind each element, going by recorded steps alone. It gives the decider what the app map would."""

from collections import defaultdict

from sideclaw.edge.devices.screen import Element, Screen

Key = tuple[str, str, str]
DEPTH = 4


class AppMap:
    def __init__(self) -> None:
        self._led_to: dict[Key, list[Screen]] = defaultdict(list)

    def add(self, before: Screen, touched: Element, after: Screen) -> None:
        self._led_to[_key(before, before.receiver(touched))].append(after)

    def leads(self, screen: Screen) -> dict[int, list[str]]:
        here = _keys(screen)
        behind = {index: self._behind(key, set(here.values())) for index, key in here.items()}
        return {index: labels for index, labels in behind.items() if labels}

    def _behind(self, key: Key, seen: set[Key]) -> list[str]:
        """Nearest first."""
        labels: list[str] = []
        keys = [key]
        for _ in range(DEPTH):
            screens = [screen for each in keys for screen in self._led_to.get(each, ())]
            labels += [each.label for screen in screens for each in screen.elements if each.label]
            keys = list(dict.fromkeys(e for screen in screens for e in _keys(screen).values() if e not in seen))
            seen.update(keys)
        return list(dict.fromkeys(labels))


def _keys(screen: Screen) -> dict[int, Key]:
    return {each.index: _key(screen, each) for each in screen.elements if each.touchable or each.label}


def _key(screen: Screen, element: Element) -> Key:
    return screen.activity, element.id, next((each.label for each in screen.subtree(element) if each.label), "")
