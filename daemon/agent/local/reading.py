"""Finds the text on a page that answers a question."""

from sideclaw.daemon.agent.local.clause import Part
from sideclaw.daemon.agent.local.control import Role
from sideclaw.daemon.agent.local.page import Page
from sideclaw.daemon.agent.local.stretch import Stretch, names
from sideclaw.daemon.agent.local.words import FIELDS, share, speaks_of, terms
from sideclaw.daemon.agent.moves import Read
from sideclaw.daemon.agent.values import Kind, kind_of
from sideclaw.edge.devices.screen import Element

_KINDS = (Kind.EMAIL, Kind.PHONE, Kind.URL)


def answer(stretch: Stretch) -> Read | None:
    """A value of the kind asked for, in the subject's row or on its page; else the text beside a matching caption."""
    clause, page = stretch.clause, stretch.page
    subjects = clause.slots_for(Part.SUBJECT)
    given = {term for slot in subjects for term in terms(slot.text)}
    asked = [term for term in clause.terms if term not in given]
    scope = page.elements
    if unreached := [slot for slot in subjects if slot in stretch.pending]:
        rows = [each for each in page.controls if all(names(each.label, slot) for slot in unreached)]
        scope = list(page.screen.subtree(rows[0].receiver)) if len(rows) == 1 else []
    elif not all(any(names(text, slot) for text in page.texts) for slot in subjects):
        return None
    shown = [each for each in scope if each.text and not each.password]
    if beside := _beside_caption(page, shown, asked):
        return beside
    kind = next((kind for kind in _KINDS if speaks_of(asked, FIELDS[kind])), None)
    if kind and subjects:
        of_kind = [each for each in shown if kind_of(each.text) is kind]
        of_kind.sort(key=lambda each: -share(asked, terms(" ".join(_row(page, each)))))
        return Read(kind.value, of_kind[0].text) if of_kind else None
    if subjects and not unreached and speaks_of(terms(clause.text), ["read", "say", "content"]):
        prose = [each.text for each in shown if not any(names(each.text, slot) for slot in subjects)]
        return Read("text", max(prose, key=len)) if prose else None
    return None


def _row(page: Page, element: Element) -> list[str]:
    siblings = page.screen.children(page.screen.elements[element.parent]) if element.parent is not None else []
    return [each.text for each in siblings if each.text]


def _beside_caption(page: Page, shown: list[Element], asked: list[str]) -> Read | None:
    def fit(element: Element) -> float:
        caption = terms(element.text.partition(": ")[0])
        return min(share(caption, asked), 2 * share(asked, caption))

    for caption in sorted((each for each in shown if fit(each) > 0.7), key=fit, reverse=True):
        name, _, inline = caption.text.partition(": ")
        after = next((each for each in shown if each.index > caption.index), None)
        control = page.control(caption)
        if control and control.role is Role.SWITCH:
            continue
        paired = after and after.parent == caption.parent and not after.clickable and page.control(after) is control
        if inline or (after and paired):
            return Read("_".join(name.casefold().split()).strip(":"), inline or (after.text if after else ""))
    return None
