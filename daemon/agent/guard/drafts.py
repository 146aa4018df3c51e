"""Tells who typed the text in a field, and which moves would lose text that the run did not type. Pure."""

import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from sideclaw.daemon.agent.moves import Fill, Move, Past, Perform, TouchElement
from sideclaw.daemon.agent.signature import same_field
from sideclaw.daemon.skills.layout import is_dialog, list_of, name_of
from sideclaw.daemon.skills.templates import names
from sideclaw.daemon.text.words import UNSPACED
from sideclaw.edge.devices.actions import CloseApp, Key, OpenApp, OpenLink, Press, Tap
from sideclaw.edge.devices.formats import caseless, only_lays_out, shows
from sideclaw.edge.devices.quantities import plain
from sideclaw.edge.devices.screen import Element, Screen, per_screen

_BAR = 0.18
"""An app's top bar lies above this share of the screen's height."""
_PROSE_WORDS = 4
_PIECE = re.compile(r"(?:(?<![\w-])[-.])?\d+(?:\W\d+)*|.")


def alike(shown: str, meant: str) -> bool:
    """Whether two texts are the same apart from formatting. 1250 may be shown as 1.250, but not the reverse."""
    return _essence(shown) == _essence(meant) or only_lays_out(shown, meant)


def is_prose(text: str) -> bool:
    """Whether the text is longer than a name or a value. In a script without spaces, a word is about two characters."""
    unspaced = len(re.findall(f"[{UNSPACED}]", text))
    return len(text.split()) + unspaced / 2 >= _PROSE_WORDS


def may_be_hint(field: Element) -> bool:
    """Whether the field's text may be its hint.

    Only a device that reports hints separately lets the two be told apart.
    """
    return not field.hint and not is_prose(field.text)


@per_screen
def filled(screen: Screen) -> list[Element]:
    """The fields that hold text.

    Passwords are left out, and so is a search box or address bar, which holds nobody's work.
    """
    fields, bar = [each for each in screen.elements if each.editable], _BAR * screen.geometry.height
    high = [each for each in fields if each.box.top < 2 * bar]
    query = high[0] if len(high) == 1 and high[0].box.bottom < bar else None
    return [each for each in fields if each.text.strip() and not each.password and each is not query]


@dataclass(frozen=True)
class Drafts:
    """The texts in the fields that a run meets, and who put them there."""

    history: Sequence[Past]
    screen: Screen
    request: str
    leftovers: Callable[[], Sequence[str]] = tuple
    """What runs that did not finish have typed on this device."""
    stored: Callable[[str], Collection[str]] = lambda app: ()
    """The texts that an app's own pages put into their fields when an earlier run opened them."""

    @cached_property
    def typed(self) -> list[str]:
        """The texts that this run typed, also as their fields have formatted them."""
        texts: list[str] = []
        for past, fill in ((past, past.move) for past in self.history if isinstance(past.move, Fill)):
            continues = fill.append and any(alike(fill.element.text, each) for each in texts)
            texts.append(fill.element.text + fill.text if continues else fill.text)
            texts += (each for each in _made_of(past, fill) if not alike(each, fill.text))
        return texts

    def is_own(self, text: str) -> bool:
        return any(alike(text, each) for each in self.typed)

    def is_leftover(self, text: str) -> bool:
        return not self.is_own(text) and any(alike(text, each) for each in self.leftovers())

    def is_quoted(self, text: str) -> bool:
        """Whether the app copied the text from a page that the run opened, as for a reply.

        A list's preview does not count, since it may show a draft.
        """
        wanted = _essence(text)
        return any(2 * len(source) > len(wanted) and source in wanted for source in self._passed_texts)

    @cached_property
    def _passed_texts(self) -> set[str]:
        shown = ((each, past.before) for past in self.history for each in past.before.elements if each.text)
        return {_essence(each.text) for each, page in shown if not each.editable and not _previews(each, page)}

    def overwritten(self, fill: Fill, *, message: bool) -> bool:
        """Whether replacing the field's text would lose work.

        A short value on a page that the run opened is no work.
        """
        field = fill.element
        if field not in filled(self.screen) or alike(field.text, fill.text) or not self._is_foreign(field.text):
            return False
        return message or is_prose(field.text) or field.text in self._found

    def discarded(self, move: Move, backs_out: Callable[[str], bool]) -> list[Element]:
        """The fields whose text was there before the run, and that `move` would leave unsaved.

        `backs_out` judges a control's label. It is called only where a field holds text.
        """
        if not (filled(self.screen) and _leaves(move, self.screen, backs_out)):
            return []
        return [each for each in self.unsaved() if each.text in self._found]

    def unsaved(self) -> list[Element]:
        """The fields that may hold the person's work. A short number is a setting's value."""
        worded = (each for each in filled(self.screen) if re.search(r"[^\W\d]|\d{4}", each.text))
        # Whoever types on a page leaves the focus in one of its fields.
        is_in_use = self.screen.focused_field is not None
        real = (each for each in worded if is_in_use or not may_be_hint(each))
        foreign = [each for each in real if self._is_foreign(each.text)]
        stored = self.stored(self.screen.app) if foreign else ()
        return [each for each in foreign if each.text not in stored]

    def _is_foreign(self, text: str) -> bool:
        return not (self.is_own(text) or names(self.request, text) or self.is_leftover(text))

    @cached_property
    def _found(self) -> set[str]:
        """The texts that fields held when the run began, or when it brought an app back as the person had left it."""
        resumed = (past.after for past in self.history if _brings_back(past.move))
        screens = (self.history[0].before if self.history else self.screen, *resumed)
        texts = {each.text for screen in screens for each in Drafts((), screen, "").unsaved()}
        fills = (past.move for past in self.history if isinstance(past.move, Fill))
        return texts | {each.element.text + each.text for each in fills if each.append and each.element.text in texts}


def brought_up(history: Sequence[Past]) -> set[str]:
    """The texts that a tap on a row brought into fields. The app had them stored, so leaving the page loses nothing."""
    taps = (past for past in history if isinstance(past.move, TouchElement) and not filled(past.before))
    return {each.text for past in taps for each in filled(past.after)}


def _essence(text: str) -> str:
    """The text without spaces and punctuation, except for a number's sign, currency and separators."""
    folded = caseless(plain(text))
    kept = (each for each in _PIECE.findall(folded) if each[-1].isdecimal() or _is_spelling(each))
    return "".join(kept) or folded


def _is_spelling(character: str) -> bool:
    category = unicodedata.category(character)
    return category[0] in "LN" or category == "Sc" or (category[0] == "M" and not "\ufe00" <= character <= "\ufe0f")


def _made_of(past: Past, fill: Fill) -> list[str]:
    """The typed text as the field then showed it, for example with a unit added.

    The field's old text is no such addition.
    """
    field, was = same_field(fill.element, past.before, past.after), fill.element.text
    is_added = field is not None and bool(was) and any(alike(field.text, e) for e in (was + fill.text, fill.text + was))
    return [field.text] if field and not is_added and shows(field.text, fill.text) else []


def _previews(element: Element, screen: Screen) -> bool:
    return list_of(element, screen) is not None and screen.receiver(element).touchable


def _brings_back(move: Move) -> bool:
    return isinstance(move, Perform) and isinstance(move.action, OpenApp) and not move.action.fresh


def _leaves(move: Move, screen: Screen, backs_out: Callable[[str], bool]) -> bool:
    """Whether the move closes the page. Switching to another app keeps the page as it is."""
    match move:
        case Perform(Press(Key.BACK)):
            return True
        case Perform(OpenApp(app, fresh=True) | CloseApp(app)):
            return app == screen.app
        case Perform(OpenLink(_, app)):
            return app in (None, screen.app)
        case Perform(Tap(x, y)) if under := screen.element_at(x, y):
            return _leaves(TouchElement(under), screen, backs_out)
        case TouchElement(element, "tap") if not element.editable:
            box, whole = screen.receiver(element).box, screen.geometry
            in_corner = box.right < whole.width / 5 and box.bottom < _BAR * whole.height and not is_dialog(screen)
            return in_corner or backs_out(name_of(element))
    return False
