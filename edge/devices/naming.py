"""Which of a device's apps an id or an everyday name means."""

import difflib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sideclaw.edge.devices.device import App
from sideclaw.edge.errors import Code, DeviceError

MAX_NAME = 255
_FILLER = re.compile(
    "activit(y|ies)|android|app(s|lication)?|client|com|free|launch(er)?|lite|main|mobile|net|org|pro|splash|the"
)


@dataclass(frozen=True)
class Launcher:
    app: App
    component: str
    """Android's `package/class`, as `am start` takes it. Other platforms start an app by its id, and give ""."""
    names: tuple[str, ...]


def find_launcher(name: str, launchers: Sequence[Launcher]) -> Launcher:
    """The one launcher that fits `name` in the closest way that any does."""
    if len(name) > MAX_NAME:
        raise DeviceError(Code.NO_APP, f"No app has a name of over {MAX_NAME} characters. Give its name or id.")
    if exact := [each for each in launchers if each.app.id == name.strip()]:
        return exact[0]
    words = _words(name) or re.findall(r"\w+", name.casefold())
    # An id is taken at its word: a look-alike from another maker is not what was asked for.
    is_id = re.fullmatch(r"\w+(\.\w+){2,}|(com|org|net)\.\w+", name.strip())
    for fits in _FITS if words and not is_id else ():
        found = [each for each in launchers if fits(words, each)]
        if len(found) == 1:
            return found[0]
        if found:
            raise DeviceError(Code.NO_APP, f"{name!r} could mean {_listed(found, 'or')}. Give the id of one.")

    def likeness(launcher: Launcher) -> float:
        return max(difflib.SequenceMatcher(None, "".join(words), each).ratio() for each in _all_words(launcher))

    near = sorted(launchers, key=likeness, reverse=True)[:3]
    nearest = f" The nearest are {_listed(near, 'and')}." if near else ""
    raise DeviceError(Code.NO_APP, f"No installed app is known as {name!r}.{nearest} Give the app's id.")


def _is_called(words: list[str], launcher: Launcher) -> bool:
    return "".join(words) in (*("".join(_words(name)) for name in launcher.names), package_words(launcher.app.id)[-1])


def _package_has(words: list[str], launcher: Launcher) -> bool:
    own = {_stem(each) for each in package_words(launcher.app.id)}
    return _stem("".join(words)) in own or {_stem(each) for each in words} <= own


def _class_has(words: list[str], launcher: Launcher) -> bool:
    """As in `com.maker.suite/.RadioActivity`."""
    return {_stem(each) for each in words} <= {_stem(each) for each in _all_words(launcher)}


def _is_part(words: list[str], launcher: Launcher) -> bool:
    """Packages run words together: `deskclock`, `popupcalculator`, `gallery3d`."""
    own = package_words(launcher.app.id)

    def edges(word: str, whole: str) -> bool:
        return whole == word or (len(word) >= 4 and (whole.startswith(word) or whole.endswith(word)))

    return any(all(any(edges(word, each) for each in own) for word in way) for way in (words, ["".join(words)]))


_FITS: tuple[Callable[[list[str], Launcher], bool], ...] = (_is_called, _package_has, _is_part, _class_has)


def _words(text: str) -> list[str]:
    return [each for each in re.findall(r"[^\W_]+", text.casefold()) if not _FILLER.fullmatch(each)]


def package_words(package: str) -> list[str]:
    parts = package.casefold().split(".")
    return [each for each in parts[1:] if not _FILLER.fullmatch(each)] or parts[-1:]


def _all_words(launcher: Launcher) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", launcher.component.rpartition(".")[2])
    return package_words(launcher.app.id) + _words(spaced)


def _stem(word: str) -> str:
    return re.sub(r"(?<=...)(ing|es|e|s)$", "", word)


def _listed(launchers: Sequence[Launcher], joint: str) -> str:
    *others, last = [f"{each.app.name} ({each.app.id})" for each in launchers[:8]]
    return f"{', '.join(others)} {joint} {last}" if others else last
