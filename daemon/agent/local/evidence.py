"""Whether the screen and the history show that a request is done. Whatever is not shown counts as not done."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from sideclaw.daemon.agent.local import apps
from sideclaw.daemon.agent.local.deeds import ENTER, Deed, read_history, standing
from sideclaw.daemon.agent.local.page import Page, Role
from sideclaw.daemon.agent.local.request import Clause, Intent, Part, read_request
from sideclaw.daemon.agent.local.stretch import Stretch
from sideclaw.daemon.agent.local.words import SIGNS, found, says, share, squeezed, terms
from sideclaw.daemon.agent.moves import Perform, Read, Scroll, Situation
from sideclaw.daemon.agent.values import Kind, kind_of
from sideclaw.edge.devices.actions import CloseApp, OpenLink, Swipe
from sideclaw.edge.devices.device import App

MAX_TASK = 4000


@dataclass(frozen=True)
class Progress:
    stretch: Stretch
    """The first clause that is not done, or else the last."""
    later: tuple[Clause, ...]
    deeds: Sequence[Deed]
    """Everything that was tried, whether or not it stands."""
    missing: str | None
    """What the clause lacks."""
    loose_end: str | None
    """What would be left hanging even if it lacked nothing."""
    unsaved: bool

    @property
    def shortfall(self) -> str | None:
        return self.missing or self.loose_end


def shortfall(situation: Situation) -> str | None:
    """None where the whole request is evidently done; else a line that says what is missing."""
    return assess(situation).shortfall


def assess(situation: Situation) -> Progress:
    """Share out the deeds among the clauses, in order: each takes the fewest that finish it."""
    page, tried = Page(situation.screen), read_history(situation.history)
    kept = rest = standing(tried)
    clauses = read_request(situation.task[:MAX_TASK], situation.values)
    app_terms = next((apps.own_terms(app) for app in situation.apps if app.id == page.screen.app), ())
    for number, clause in enumerate(clauses, start=1):
        stretch = Stretch(clause, rest, page, app_terms)
        starts = (Stretch(clause, rest[:end], rest[end].before, app_terms) for end in range(len(rest)))
        enough = (each for each in (*starts, stretch) if not _missing(each, situation.apps))
        if number == len(clauses) or (finished := next(enough, None)) is None:
            break
        rest = rest[len(finished.deeds) :]
    missing = _missing(stretch, situation.apps)
    if missing and clause.verb in ("save", "confirm") and number > 1 and not clause.slots and _committed(kept):
        missing = None
    if len(situation.task) > MAX_TASK:
        missing = f"The request is over {MAX_TASK} characters long, so it cannot be checked."
    unsaved = _unsaved(kept, page)
    loose_end = next(_loose_ends(stretch, tried, clauses, unsaved), None)
    return Progress(stretch, clauses[number:], tried, missing, loose_end, unsaved)


def _committed(deeds: Sequence[Deed]) -> bool:
    """Some edit was confirmed, or there was nothing to confirm it with."""
    return any(deed.edits or deed.commits for deed in deeds) and not _unsaved(deeds, deeds[-1].after)


def _unsaved(deeds: Sequence[Deed], page: Page) -> bool:
    for deed in reversed(deeds):
        if deed.commits and not deed.before.popup:
            return not deed.changed and deed.before.having(Role.FIELD) != []
        if deed.edits:
            return bool(page.having(Role.CONFIRM)) and (deed.before.popup or deed.after.place == page.place)
    return False


def _loose_ends(stretch: Stretch, tried: Sequence[Deed], clauses: Sequence[Clause], unsaved: bool) -> Iterator[str]:
    page, clause = stretch.page, stretch.clause
    acts = [deed for deed in tried if deed.control]
    since = tried[tried.index(acts[-1]) :] if acts else tried
    fresh = [text for text in page.headings if acts and text not in acts[-1].before.texts]
    typed = [squeezed(deed.typed) for deed in tried if deed.typed]
    looks = clause.intent in (Intent.VIEW, Intent.ASK, Intent.SEARCH, Intent.TOUCH)
    for text in [notice for deed in since for notice in deed.notices] + ([] if looks else fresh):
        if says(text, SIGNS["error"]) and squeezed(text) not in typed:
            yield f'The screen said "{" ".join(text.split())[:80]}".'
    if page.loading and page.screen.elements:
        yield "The screen is still loading."
    if page.popup and (not looks or (page.having(Role.CANCEL) and any(deed.edits for deed in stretch.deeds))):
        yield "A dialog or a menu is still waiting for an answer."
    if unsaved and not (clause.intent is Intent.TYPE and len(clauses) == 1) and clause.verb != "draft":
        yield "What was entered has not been saved or sent."
    for earlier in clauses[:-1]:
        switch = Stretch(earlier, (), page).switch_meant(page) if earlier.intent is Intent.SWITCH else None
        if switch and switch.on != earlier.wants_on(switch.label) and switch != stretch.switch_meant(page):
            yield f'"{switch.label}" is no longer as the request wants it.'


def _missing(stretch: Stretch, installed: Sequence[App]) -> str | None:
    clause, page = stretch.clause, stretch.page
    actions = [deed.move.action for deed in stretch.deeds if isinstance(deed.move, Perform)]
    if app := apps.only_names(clause, installed):
        if clause.verb in ("close", "quit", "exit", "stop"):
            closed = any(isinstance(each, CloseApp) for each in actions) and page.screen.app != app.id
            return None if closed else f"{app.name} has not been closed."
        if clause.intent is Intent.VIEW and page.screen.app == app.id:
            return None
    if clause.intent is Intent.VIEW and (links := [s.text for s in clause.slots if kind_of(s.text) is Kind.URL]):
        opened = any(isinstance(d.move, Perform) and d.changed for d in stretch.deeds) and any(
            isinstance(each, OpenLink) and each.link.endswith(links[0]) for each in actions
        )
        return None if opened else f"{links[0]} has not been opened."
    if clause.verb in ("scroll", "swipe") and len(clause.terms) < 3:
        moved = any(isinstance(deed.move, Scroll) for deed in stretch.deeds) or Swipe in map(type, actions)
        return None if moved else "Nothing has been scrolled."
    for seen in reversed(stretch.pages):
        switch = stretch.switch_meant(seen)
        if switch and (clause.intent is Intent.SWITCH or not stretch.pending):
            last = next((deed for deed in stretch.deeds if deed.before is seen), None)
            flipped = last is not None and last.touched == switch
            if (switch.on != flipped) != clause.wants_on(switch.label):
                return f'"{switch.label}" is still {"on" if switch.on != flipped else "off"}.'
            if clause.intent is not Intent.CREATE:
                return None
    if _already_set(stretch):
        return None
    if not stretch.deeds:
        return "Nothing has been done yet."
    if stretch.pending:
        slot = stretch.pending[0]
        return f'"{slot.text[:60]}" has not been {"found" if slot.part is Part.SUBJECT else "entered or chosen"}.'
    if option := _option_passed_over(stretch):
        return f'"{option}" has not been chosen.'
    if not _EFFECTS[clause.intent](stretch):
        return f'Nothing on the screen shows that "{" ".join(clause.wording.split())[:80]}" was done.'
    return None


def _already_set(stretch: Stretch) -> bool:
    """A setting's own row shows the value that is wanted."""
    targets = stretch.clause.slots_for(Part.TARGET)
    rows = [each for each in stretch.page.having(Role.PLAIN) if stretch.fit(each) >= 0.7]
    shown = len(targets) == 1 and any(squeezed(row.detail) == squeezed(targets[0].text) for row in rows)
    return stretch.clause.intent is Intent.SET and shown and all(slot in targets for slot in stretch.pending)


def _option_passed_over(stretch: Stretch) -> str | None:
    last_seen = {each.key: each for page in stretch.pages for each in stretch.options_meant(page)}
    touched = {each.key for each in stretch.touched}
    still_shown = {each.key for each in stretch.page.controls}
    wrong = (each for key, each in last_seen.items() if not each.on and (key in still_shown or key not in touched))
    return next((each.label for each in wrong), None)


def _accounted(stretch: Stretch) -> float:
    """The share of the clause's terms that were touched, typed, or said by a page on the way."""
    said = [term for page in stretch.pages for text in page.headings for term in terms(text)]
    said += [term for each in stretch.chosen for term in each.all_terms]
    said += [term for deed in stretch.deeds if deed.control for term in deed.control.all_terms]
    said += [term for each in stretch.page.having(Role.TAB) for term in each.terms]
    left = set(stretch.unused) - found(stretch.unused, [*said, *stretch.app_terms])
    return 1 - len(left) / max(1, len(stretch.clause.terms))


def _viewed(stretch: Stretch) -> bool:
    unused = [term for term in stretch.unused if term not in stretch.app_terms]
    onward = any(share(each.terms, unused) > 0.6 and not each.on for each in stretch.page.having(Role.PLAIN, Role.TAB))
    arrived = any(
        deed.touched and deed.changed and found(stretch.clause.terms, deed.touched.all_terms) for deed in stretch.deeds
    )
    return arrived and not onward and _accounted(stretch) >= 0.5


def _answered(stretch: Stretch) -> bool:
    reads = [(deed.move.text, deed.before) for deed in stretch.deeds if isinstance(deed.move, Read)]
    return any(text and any(text in each.label for each in page.elements) for text, page in reads)


def _set(stretch: Stretch) -> bool:
    targets = stretch.clause.slots_for(Part.TARGET)
    chose = any(stretch.options_meant(page) for page in stretch.pages)
    last = stretch.deeds[-1]
    from_menu = last.before.popup and last.touched is not None and stretch.fit(last.touched) >= 0.6
    return (bool(targets) or chose or from_menu) and _accounted(stretch) > 0.6


def _toggled(stretch: Stretch) -> bool:
    """A button that stands in for a switch shows no state, so its touch must at least have changed something."""
    last = stretch.deeds[-1]
    stayed = last.before.popup or last.before.screen.activity == last.after.screen.activity
    worded = (
        last.touched is not None
        and stretch.fit(last.touched) >= 0.6
        and says(last.touched.caption, [stretch.clause.verb])
    )
    return (worded and stayed and last.changed) or (_set(stretch) and not last.before.having(Role.SWITCH))


def _created(stretch: Stretch) -> bool:
    if not stretch.clause.slots_for(Part.TITLE, Part.BODY) and stretch.clause.slots_for(Part.SUBJECT):
        return _put_somewhere(stretch)
    edits = [deed for deed in stretch.deeds if deed.edits or deed.before.wheels]
    if not edits:
        return _put_somewhere(stretch)
    # Typing over something that was there already would be an edit.
    return stretch.did("create", "fab") is not None and _committed(stretch.deeds) and not stretch.page.popup


def _put_somewhere(stretch: Stretch) -> bool:
    """As in "add this to the favourites": the last touch names the place, and did not just go there."""
    places = [term for slot in stretch.clause.slots_for(Part.TARGET) for term in terms(slot.text)]
    acts = [deed for deed in stretch.deeds if deed.touched and deed.role is not Role.TAB]
    return any(deed.touched and found(places, deed.touched.terms) for deed in acts[-2:])


def _deleted(stretch: Stretch) -> bool:
    deed = stretch.did("delete")
    subjects = stretch.clause.slots_for(Part.SUBJECT)
    remains = any(squeezed(text) == squeezed(slot.text) for slot in subjects for text in stretch.page.texts)
    return deed is not None and deed.changed and not remains and _accounted(stretch) > 0.6


def _sent(stretch: Stretch) -> bool:
    typed = [index for index, deed in enumerate(stretch.deeds) if deed.typed and deed.edits]
    after = Stretch(stretch.clause, stretch.deeds[typed[-1] :], stretch.page) if typed else None
    waiting = {squeezed(each.element.text) for each in stretch.page.having(Role.FIELD)}
    left_in_field = any(squeezed(slot.text) in waiting for slot in stretch.clause.slots_for(Part.BODY))
    return after is not None and after.did("send") is not None and not left_in_field


def _called(stretch: Stretch) -> bool:
    return any(says(text, SIGNS["calling"]) for text in stretch.page.texts) or any(
        says(notice, SIGNS["calling"]) for notice in stretch.deeds[-1].notices
    )


def _searched(stretch: Stretch) -> bool:
    typed = [
        d for d in stretch.deeds if d.typed and d.control and (d.control.role is Role.SEARCH or stretch.did("search"))
    ]
    if not typed:
        return False
    field = typed[-1].control.element.text if typed[-1].control else ""
    others = {*typed[-1].before.texts} - {field} != {*stretch.page.texts} - {typed[-1].typed}
    return others or stretch.deeds[-1].move == ENTER or stretch.deeds[-1].role is not None or _echoed(stretch)


def _echoed(stretch: Stretch) -> bool:
    queries = stretch.clause.slots_for(Part.QUERY)
    shown = [each.label for each in stretch.page.elements if each.label]
    return any(sum(squeezed(slot.text) in squeezed(text) for text in shown) > 1 for slot in queries)


def _touched(stretch: Stretch) -> bool:
    return any(stretch.fit(each) >= 0.6 for each in stretch.touched)


def _other(stretch: Stretch) -> bool:
    verb = stretch.clause.verb
    if verb in ("take", "record"):
        presses = [each for each in stretch.touched if says(each.caption, SIGNS["capture"])]
        return (
            len(presses) >= (2 if says(stretch.clause.wording, ["record", "video"]) else 1)
            and _accounted(stretch) >= 0.5
        )
    deed = stretch.did(verb)
    still_offered = any(share(each.terms, stretch.unused) > 0.6 for each in stretch.page.having(Role.PLAIN))
    return deed is not None and deed.changed and not still_offered and _accounted(stretch) > 0.6


_EFFECTS: dict[Intent, Callable[[Stretch], bool]] = {
    Intent.VIEW: _viewed,
    Intent.ASK: _answered,
    Intent.SWITCH: _toggled,
    Intent.SET: _set,
    Intent.CREATE: _created,
    Intent.DELETE: _deleted,
    Intent.SEND: _sent,
    Intent.CALL: _called,
    Intent.SEARCH: _searched,
    Intent.TYPE: lambda stretch: bool(stretch.typed),
    Intent.TOUCH: _touched,
    Intent.OTHER: _other,
}
