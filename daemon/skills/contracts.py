"""Checks a screen against a contract. Pure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto

from sideclaw.daemon.skills.layout import front, is_disabled, is_entry, is_loading, is_tick_or_radio, name_of
from sideclaw.daemon.skills.routine import Contract, Fact, Selector, Step
from sideclaw.daemon.skills.selectors import bears_name, find
from sideclaw.daemon.skills.templates import Arguments, fill, fits, fits_laid_out, fold, slots
from sideclaw.edge.devices.formats import shows
from sideclaw.edge.devices.screen import Element, Screen


class CheckResult(StrEnum):
    HOLDS = auto()
    BROKEN = auto()
    UNKNOWN = auto()


@dataclass(frozen=True)
class ContractFinding:
    """The result of checking a screen, with the reason for a failure or the target that was found."""

    verdict: CheckResult
    why: str = ""
    target: Element | None = None
    may_scroll: bool = False
    """The page is the right one, and the target is merely out of sight."""


def check(contract: Contract, screen: Screen, arguments: Arguments, scrolled: Sequence[Screen] = ()) -> ContractFinding:
    """Say whether `screen` is the one that `contract` was learned on.

    `scrolled` holds the views of this page before each scroll so far.
    """
    why = _other_page(contract, screen, arguments, scrolled) or next(_faults(contract, screen, arguments, scrolled), "")
    return _failed(why, screen) if why else ContractFinding(CheckResult.HOLDS)


def locate(step: Step, screen: Screen, arguments: Arguments, scrolled: Sequence[Screen] = ()) -> ContractFinding:
    """Check a step's contract, and find its one target."""
    if step.contract is None:
        return ContractFinding(CheckResult.HOLDS)
    if step.target is None:
        return check(step.contract, screen, arguments, scrolled)
    if why := _other_page(step.contract, screen, arguments, scrolled):
        return _failed(why, screen)
    found = find(step.target, screen, reachable(step.contract, screen), arguments)
    found = [each for each in found if step.target.label and bears_name(each, step.target, arguments)] or found
    if not found:
        missing = _failed(f"{spoken(step.target, arguments)} is not there", screen)
        return ContractFinding(missing.verdict, missing.why, may_scroll=missing.verdict is CheckResult.BROKEN)
    if len(found) > 1:
        return _failed(f"{spoken(step.target, arguments)} is there {len(found)} times", screen)
    if is_disabled(found[0], screen) and not step.disabled:
        return _failed(f"{spoken(step.target, arguments)} is disabled", screen)
    why = next(_faults(step.contract, screen, arguments, scrolled), "")
    return _failed(why, screen) if why else ContractFinding(CheckResult.HOLDS, target=found[0])


def reachable(contract: Contract, screen: Screen) -> Sequence[Element]:
    """The elements among which a contract's selectors are looked for."""
    return screen.elements if contract.behind else front(screen)


def wording(screen: Screen) -> list[Element]:
    """The elements that make up a confirmation's text. List entries count only if the rest is nothing but buttons."""
    named = [each for each in front(screen) if name_of(each) and not each.editable]
    fixed = [each for each in named if not is_entry(each, screen)]
    return fixed if any(not each.kind.endswith("Button") for each in fixed) else named


def spoken(selector: Selector, arguments: Arguments) -> str:
    """A selector in words, for the person."""
    name = f'"{fill(selector.label, arguments)}"' if selector.label else f"the {selector.id or selector.kind}"
    return f'{name} beside "{fill(selector.near, arguments)}"' if selector.near else name


def _failed(why: str, screen: Screen) -> ContractFinding:
    # A spinner, or a tree that could not be read, proves nothing either way.
    return ContractFinding(CheckResult.UNKNOWN if is_loading(screen) or screen.from_pixels else CheckResult.BROKEN, why)


def _other_page(contract: Contract, screen: Screen, arguments: Arguments, scrolled: Sequence[Screen]) -> str:
    """Why `screen` is not the contract's page, or "" if it is."""
    if screen.app != contract.app:
        return f"{screen.app or 'no app'} is in front, not {contract.app}"
    if contract.activity not in ("", screen.activity):
        return f"another page is in front: {screen.activity.rpartition('.')[2]}"
    if not screen.elements:
        return "the screen cannot be read"
    for fact in contract.forbidden:
        if _shown(fact, contract, screen, arguments):
            return f"{spoken(fact.element, arguments)} should not be there"
    views = (screen, *filter(None, [screen.whole]), *scrolled[:1])
    there = sum(any(find(mark, v, reachable(contract, v), arguments) for v in views) for mark in contract.landmarks)
    return "another page is in front" if 2 * there < len(contract.landmarks) else ""


def _faults(contract: Contract, screen: Screen, arguments: Arguments, scrolled: Sequence[Screen]) -> Iterator[str]:
    """Each way in which the right page differs from the contract: in its wording, its elements or their states."""
    if contract.only is not None:

        def fitting(templates: Sequence[str], texts: Sequence[str]) -> bool:
            return any(fits_laid_out(known, arguments, text) for known in templates for text in texts)

        lines = wording(screen)
        picked = {each.element.kind for each in contract.states if slots(each.element.label)}
        # If the contract has none of the lines that OCR read, it was learned from the tree alone, so they are ignored.
        knows_drawn = fitting(contract.only, [name_of(each) for each in lines if each.from_pixels])
        said = [name_of(each) for each in lines if knows_drawn or screen.from_pixels or not each.from_pixels]
        # A dialog may hold a whole document, so only a line that has no exact match is compared with every other.
        shared = {*map(fold, said)} & {fold(fill(known, arguments)) for known in contract.only}
        # Where a parameter picks an option, the options that were not picked are no part of the confirmation.
        idle = {name_of(e) for e in lines if is_tick_or_radio(e) and e.checked is False and e.kind in picked}
        for text in (each for each in said if each not in idle):
            if fold(text) not in shared and not fitting(contract.only, [text]):
                yield f'the dialog says something new: "{text[:80]}"'
        for known in contract.only:
            if fold(fill(known, arguments)) not in shared and not fitting([known], said):
                yield f'the dialog does not say "{fill(known, arguments)[:80]}"'
    for fact in contract.required:
        excused = fact.listed and any(each.scrollable for each in screen.elements)
        views = filter(None, (screen, *scrolled, screen.whole))
        if not excused and not any(_shown(fact, contract, view, arguments) for view in views):
            is_plain = (fact.holds, fact.checked, fact.selected) == (None, None, None)
            yield f"{spoken(fact.element, arguments)} is not {'there' if is_plain else 'as it should be'}"
    for fact in contract.states:
        for view in (screen, *scrolled):
            in_sight = find(fact.element, view, reachable(contract, view), arguments)
            if in_sight and not any(_is_so(each, fact, arguments) for each in in_sight):
                yield f"{spoken(fact.element, arguments)} is not as it should be"


def _shown(fact: Fact, contract: Contract, screen: Screen, arguments: Arguments) -> bool:
    selector, among = fact.element, reachable(contract, screen)
    found = find(selector, screen, among, arguments)
    if not found and slots(selector.label):
        like = find(selector.model_copy(update={"label": ""}), screen, among, arguments)
        found = [each for each in like if fits_laid_out(selector.label, arguments, name_of(each))]
    return any(_is_so(each, fact, arguments) for each in found)


def _is_so(element: Element, fact: Fact, arguments: Arguments) -> bool:
    holds = fact.holds is None or fits(fact.holds, arguments, element.text)
    holds = holds or (element.editable and shows(element.text, fill(fact.holds or "", arguments)))
    return holds and fact.checked in (None, element.checked) and fact.selected in (None, element.selected)
