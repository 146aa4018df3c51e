"""Derives contracts from the screens of a run that is known to have gone right."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sideclaw.daemon.skills.anchors import anchor
from sideclaw.daemon.skills.contracts import wording
from sideclaw.daemon.skills.layout import (
    DIALOG_IDS,
    front,
    is_button,
    is_dialog,
    is_entry,
    is_radio,
    is_row,
    is_tick_or_radio,
    list_of,
    name_of,
    switch_of,
    title_of,
)
from sideclaw.daemon.skills.routine import ANY, TOUCHES, Contract, Fact, Selector, Verb
from sideclaw.daemon.skills.selectors import find, peers, plain, single_out
from sideclaw.daemon.skills.templates import Arguments, abstract, abstract_laid_out, fold, names, slot, slots
from sideclaw.daemon.skills.trace import Transition
from sideclaw.edge.devices.formats import shows
from sideclaw.edge.devices.screen import Element, Screen, per_screen

LANDMARKS = 8
_MANY_STATES = 50
"""Above this many fields and switches, only the likely ones are tried, since each takes a pass over the screen."""
_STAMP = re.compile(r"\d[\d_:. -]{6,}\d")


@dataclass(frozen=True)
class Deriver:
    request: str
    arguments: Arguments

    def before(self, transition: Transition, earlier: Sequence[Transition]) -> Contract:
        """What must hold for `transition` to be done again, after the `earlier` ones."""
        screen, target = transition.before, anchor(transition, self.request)
        behind = target is not None and target not in front(screen)
        among = screen.elements if behind else front(screen)
        confirms = transition.verb in TOUCHES and target is not None and is_confirmation(target, screen)
        # The step's own switch or field is about to change; a radio button's neighbours change with it.
        own = target and (switch_of(target, screen) or target)
        changing = (transition.verb is Verb.TYPE and not transition.append) or bool(own and own.checked is not None)
        others = [each for each in among if not (changing and own and _same_group(each, own))]
        # A keypad's key only adds to its field. What the field holds is checked before that is used.
        others = [each for each in others if confirms or transition.risky or not _is_extended(each, transition)]
        return Contract(
            app=screen.app,
            activity=screen.activity,
            required=tuple(dict.fromkeys(self._subject(screen, [e for e in among if e is not target], transition))),
            forbidden=_absent_dialogs(among),
            states=tuple(self._states(screen, among, others, earlier, confirms)),
            landmarks=self.landmarks(screen, among),
            only=tuple(dict.fromkeys(self._said(e).label for e in self._without_unpicked(wording(screen))))
            if confirms
            else None,
            behind=behind,
        )

    def end(self, screen: Screen, transitions: Sequence[Transition]) -> Contract:
        """What shows that the last step has had its effect. With no visible effect, the page's landmarks must do."""
        among, last = front(screen), transitions[-1].before if transitions else None
        was = {(each.id, each.label) for each in last.elements} if last else set()
        new = [each for each in among if (each.id, each.label) not in was]
        required = [*self._outcome(screen, new), *self._states(screen, among, among, transitions, False)]
        gone = list(self._vanished(screen, transitions)) if transitions else []
        moved = last is None or last.activity != screen.activity
        arrivals = () if moved or required or gone else self.landmarks(screen, new)
        return Contract(
            app=screen.app,
            activity=screen.activity,
            required=tuple(dict.fromkeys(required)),
            forbidden=tuple(dict.fromkeys([*_absent_dialogs(among), *gone])),
            landmarks=arrivals or self.landmarks(screen, among),
        )

    def landmarks(self, screen: Screen, among: Sequence[Element]) -> tuple[Selector, ...]:
        """Selectors for the page's fixed parts: what has an id or a name, and neither lies in a list nor scrolls."""

        def mark(element: Element) -> Selector:
            is_fixed = not element.id and not re.search(r"\d", element.label)
            return plain(element, self.arguments) if is_fixed else Selector(kind=element.kind, id=element.id)

        fixed = [
            each
            for each in self._without_unpicked(among)
            if list_of(each, screen) is None and not _scrolls(each, screen)
        ]
        known = [each for each in fixed if (each.id and (each.label or each.touchable)) or name_of(each)]
        marks = (mark(each) for each in sorted(known, key=lambda each: not each.id))
        return tuple(dict.fromkeys(each for each in marks if each.id or each.label))[:LANDMARKS]

    def _without_unpicked(self, among: Sequence[Element]) -> list[Element]:
        """`among` without the options that a parameter did not pick. Another value may come with other options."""
        values = set(map(fold, self.arguments.values()))
        kinds = {each.kind for each in among if is_tick_or_radio(each) and fold(name_of(each)) in values}
        return [e for e in among if e.checked is not False or e.kind not in kinds or fold(name_of(e)) in values]

    def _subject(self, screen: Screen, among: Sequence[Element], transition: Transition) -> Iterator[Fact]:
        """Facts that say whom or what the page is about, so that Bob's page is not taken for Jack's."""
        fixed = [e for e in among if e.label and not e.editable and e.checked is None and not is_entry(e, screen)]
        # A row only offers its item. The page is no more about that item than about the next row's.
        fixed = [e for e in fixed if not (screen.receiver(e).clickable and is_row(screen.receiver(e), screen))]
        headings = set[str]()
        for element in fixed:
            is_value = title_of(screen.receiver(element), screen) is not element
            if self._is_named(element.label) and not is_value and not is_button(element):
                yield Fact(element=(selector := plain(element, self.arguments)))
                headings.add(selector.label)
        if is_dialog(screen) and (title := next((each for each in fixed if each.id == "alertTitle"), None)):
            yield Fact(element=self._said(title))
        elif transition.risky:
            mentions = (self._said(each) for each in fixed if not is_button(each))
            # Under a heading that is a person's name, any other text with that name is one of their messages.
            yield from (Fact(element=e) for e in mentions if not headings.issuperset(map(slot, slots(e.label))))

    def _states(
        self,
        screen: Screen,
        among: Sequence[Element],
        judged: Sequence[Element],
        earlier: Sequence[Transition],
        strict: bool,
    ) -> Iterator[Fact]:
        """Facts for the fields and switches that the run changed or the request names; if `strict`, every field."""
        if len(_states_of(screen)) > _MANY_STATES:
            likely = _likely_changed(screen, earlier)
            judged = [e for e in judged if e.index in likely or self._counts_unchanged(e, screen, strict)]
        for element in judged:
            if (element.editable and not element.password) or element.checked is not None:
                selector = single_out(element, screen, among, self.arguments, self.request)
                changed = self._changed(selector, element, screen, earlier)
                if element.checked is not None:
                    is_unpicked = is_radio(element.kind) and not element.checked
                    if changed or (self._is_named(name_of(element)) and not is_unpicked):
                        yield Fact(element=selector, checked=element.checked)
                elif element.text and (changed or (strict and list_of(element, screen) is None)):
                    holds = _slot_typed_into(element, earlier) or abstract(
                        _typed(element, earlier) or element.text, self.arguments
                    )
                    # A default name that contains a timestamp differs each time.
                    yield Fact(element=selector, holds=holds if changed else _STAMP.sub(slot(ANY), holds))

    def _counts_unchanged(self, element: Element, screen: Screen, strict: bool) -> bool:
        return (strict and not list_of(element, screen)) if element.editable else self._is_named(name_of(element))

    def _changed(self, selector: Selector, element: Element, screen: Screen, earlier: Sequence[Transition]) -> bool:
        if element.editable and _typed(element, earlier):
            return True
        if is_radio(element.kind) and not element.checked:
            return False
        for transition in earlier:
            same_page = transition.before.activity == screen.activity and transition.verb is not Verb.TYPE
            was, now = (
                find(selector, each, front(each), self.arguments) for each in (transition.before, transition.after)
            )
            if same_page and len(was) == len(now) == 1 and _state(was[0]) != _state(now[0]) == _state(element):
                # A field that has just been emptied shows its hint, which says nothing.
                return not element.editable or fold(was[0].text) not in map(fold, self.arguments.values())
        return False

    def _outcome(self, screen: Screen, new: Sequence[Element]) -> Iterator[Fact]:
        """Facts for the `new` labels that show one of the request's values."""
        for element in new:
            if not element.editable and element.checked is None and self._is_named(element.label):
                selector = plain(element, self.arguments)
                yield Fact(element=selector, listed=bool(list_of(element, screen)) or _scrolls(element, screen))

    def _vanished(self, screen: Screen, transitions: Sequence[Transition]) -> Iterator[Fact]:
        """What must no longer hold at the end: the last button, if it went away, and a draft that left its field."""
        last, among = transitions[-1], front(screen)
        target = anchor(last, self.request) if last.verb in TOUCHES else None
        if target and (selector := plain(target, self.arguments)).label:
            found = find(selector, screen, among, self.arguments)
            if not found and (is_button(target) or is_dialog(last.before)):
                yield Fact(element=selector)
            elif len(found) == 1 and found[0].selected and not target.selected:
                yield Fact(element=selector, selected=False)
        for transition in transitions:
            if (
                transition.verb is Verb.TYPE
                and transition.element
                and transition.element.id
                and transition.text.strip()
            ):
                fields = find(field := plain(transition.element, self.arguments), screen, among, self.arguments)
                if fields and not any(_typed(each, [transition]) for each in fields):
                    yield Fact(element=field, holds=abstract(transition.text, self.arguments))

    def _said(self, element: Element) -> Selector:
        """A selector for a label that may repeat a value, perhaps formatted in the app's own way."""
        selector = plain(element, self.arguments)
        if element.editable or (is_button(element) and fold(name_of(element)) in map(fold, self.arguments.values())):
            return selector
        return selector.model_copy(update={"label": abstract_laid_out(name_of(element), self.arguments)})

    def _is_named(self, label: str) -> bool:
        # One letter is an avatar, or a word such as "a".
        return fold(label) in map(fold, self.arguments.values()) or (len(label) > 1 and names(self.request, label))


def is_confirmation(target: Element, screen: Screen) -> bool:
    """Whether `target` is a dialog's button, whose effect depends wholly on what the dialog says."""
    is_listed = list_of(target, screen) is not None and bool(peers(target, screen))
    return target.id == DIALOG_IDS[0] or (is_dialog(screen) and is_button(screen.receiver(target)) and not is_listed)


def _typed(field: Element, transitions: Sequence[Transition]) -> str:
    """The text that was typed into `field`, if the field still shows it in any format. Otherwise ""."""
    typing = (transition for transition in reversed(transitions) if transition.verb is Verb.TYPE)
    for transition in typing:
        is_own = transition.element is not None and transition.element.id == field.id
        if fold(transition.text) == fold(field.text) or (is_own and shows(field.text, transition.text)):
            return transition.text
    return ""


def _slot_typed_into(field: Element, transitions: Sequence[Transition]) -> str:
    """The slot of the parameter that was typed into `field`, where two parameters have the same value. Otherwise ""."""
    typed = [(e.element, e.value) for e in transitions if e.verb is Verb.TYPE and e.value and e.element]
    same = [(each, name) for each, name in typed if each.id == field.id and _typed(field, transitions)]
    own = [name for each, name in same if len(same) == 1 or each.index == field.index]
    return slot(own[0]) if own else ""


def _absent_dialogs(among: Sequence[Element]) -> tuple[Fact, ...]:
    ids = {each.id for each in among}
    return () if ids.intersection(DIALOG_IDS) else tuple(Fact(element=Selector(id=each)) for each in DIALOG_IDS[:3])


def _is_extended(field: Element, transition: Transition) -> bool:
    """Whether a tap added to the text of `field`, as a keypad's key does."""
    texts = _field_texts(transition.after).get(field.id, []) if field.editable and transition.verb is Verb.TAP else []
    longer = bisect_right(texts, field.text)
    return longer < len(texts) and texts[longer].startswith(field.text)


@per_screen
def _field_texts(screen: Screen) -> dict[str, list[str]]:
    """For each field id, the sorted texts of the fields that have it."""
    texts: dict[str, list[str]] = {}
    for field in sorted((each for each in screen.elements if each.editable), key=lambda each: each.text):
        texts.setdefault(field.id, []).append(field.text)
    return texts


@per_screen
def _states_of(screen: Screen) -> dict[object, Element]:
    """The fields and switches, keyed by kind, id and name, and by their number among those that share all three."""
    found, counts = dict[object, Element](), Counter[object]()
    for each in (each for each in screen.elements if each.editable or each.checked is not None):
        counts[key := (each.kind, each.id, name_of(each))] += 1
        found[key, counts[key]] = each
    return found


def _likely_changed(screen: Screen, earlier: Sequence[Transition]) -> set[int]:
    keys = set[object]()
    for was, now in ((_states_of(transition.before), _states_of(transition.after)) for transition in earlier):
        keys |= {key for key in was.keys() & now.keys() if _state(was[key]) != _state(now[key])}
    return {each.index for key, each in _states_of(screen).items() if key in keys or _typed(each, earlier)}


def _state(element: Element) -> object:
    return element.text if element.editable else element.checked


def _same_group(element: Element, own: Element) -> bool:
    return element is own or (is_radio(own.kind) and element.parent == own.parent)


def _scrolls(element: Element, screen: Screen) -> bool:
    return any(each.scrollable and each is not element for each in screen.lineage(element))
