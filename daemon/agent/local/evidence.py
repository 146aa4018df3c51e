"""Whether the screen and the history show that a request is done. Whatever is not shown counts as not done."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sideclaw.daemon.agent.local import choices, effects
from sideclaw.daemon.agent.local.apps import without_place
from sideclaw.daemon.agent.local.clause import Clause, Intent
from sideclaw.daemon.agent.local.control import Role
from sideclaw.daemon.agent.local.deeds import Deed, committed, read_history, standing, unsaved
from sideclaw.daemon.agent.local.page import Page
from sideclaw.daemon.agent.local.request import MAX_TASK, read_request
from sideclaw.daemon.agent.local.stretch import Stretch
from sideclaw.daemon.agent.local.words import SIGNS, says, squeezed, terms
from sideclaw.daemon.agent.moves import Situation

_WAITING = "A dialog or a menu is still waiting for an answer."
_LOOKING = (Intent.VIEW, Intent.ASK, Intent.SEARCH, Intent.TOUCH)


@dataclass(frozen=True)
class Progress:
    stretch: Stretch
    """The first clause that is not done, or else the last."""
    earlier: Sequence[Clause]
    deeds: Sequence[Deed]
    """Everything that was tried, whether or not it stands."""
    missing: str | None
    """What the clause lacks."""
    unsaved: bool

    @property
    def shortfall(self) -> str | None:
        return self.error or self.missing or next(self._loose_ends(), None)

    @property
    def error(self) -> str | None:
        """What the app objected to since the last touch or typing."""
        acts = [index for index, deed in enumerate(self.deeds) if deed.control]
        since = self.deeds[acts[-1] :] if acts else self.deeds
        said = [notice for deed in since for notice in deed.notices]
        # A page that a touch merely opened may hold any words at all.
        if acts and (since[0].commits or since[0].edits) and self.stretch.clause.intent not in _LOOKING:
            seen = {text for deed in self.deeds[: acts[-1] + 1] for text in deed.before.texts}
            said += [text for text in self.stretch.page.texts if text not in seen]
        typed = [squeezed(deed.typed) for deed in self.deeds if deed.typed]
        errors = [text for text in said if says(text, SIGNS["error"]) and squeezed(text) not in typed]
        return f'The screen said "{" ".join(errors[0].split())[:80]}".' if errors else None

    def _loose_ends(self) -> Iterator[str]:
        stretch = self.stretch
        page, clause = stretch.page, stretch.clause
        if page.loading and page.elements:
            yield "The screen is still loading."
        asks = page.having(Role.CANCEL) and page.having(Role.CONFIRM)
        if page.popup and (clause.intent not in _LOOKING or (asks and clause.intent is not Intent.TOUCH)):
            yield _WAITING
        only_types = clause.verb == "draft" or (clause.intent is Intent.TYPE and not self.earlier)
        if self.unsaved and not only_types:
            yield "What was entered has not been saved or sent."
        for before in self.earlier:
            switch = choices.switch_meant(Stretch(before, (), page), page)
            if switch and switch.on != before.wants_on(switch.label) and switch != choices.switch_meant(stretch, page):
                yield f'"{switch.label}" is no longer as the request wants it.'


def shortfall(situation: Situation) -> str | None:
    """None where the whole request is evidently done; else a line that says what is missing."""
    return assess(situation).shortfall


def assess(situation: Situation) -> Progress:
    """Share out the deeds among the clauses, in order: each takes the fewest that finish it."""
    page, tried = Page(situation.screen), read_history(situation.history)
    clauses = tuple(without_place(each, situation.apps) for each in read_request(situation.task, situation.values))
    kept = rest = tried if any(clause.key for clause in clauses) else standing(tried)
    name = next((terms(app.name) for app in situation.apps if app.id == page.screen.app), ())
    for number, clause in enumerate(clauses):
        # In "open the clock tab", the word is more than the app's name.
        app_terms = () if clause.terms == name else name
        stretch = Stretch(clause, rest, page, app_terms)
        starts = (Stretch(clause, rest[:end], rest[end].before, app_terms) for end in range(len(rest)))
        may_pause = clause.intent in (*_LOOKING, Intent.TYPE, Intent.SWITCH)
        pauses = (each for each in (*starts, stretch) if may_pause or not each.page.popup)
        enough = (each for each in pauses if not effects.missing(each, situation.apps))
        if number == len(clauses) - 1 or (finished := next(enough, None)) is None:
            break
        rest = rest[len(finished.deeds) :]
    missing = effects.missing(stretch, situation.apps)
    # The "and save it" of a form that the clause before had to save anyway, or that saves by itself.
    if number and clause.verb in ("save", "send", "confirm") and not stretch.pending and committed(kept):
        missing = missing if clause.slots or len(clause.terms) > 2 else None
    if number < len(clauses) - 1:
        missing = missing or _WAITING
    if len(situation.task) > MAX_TASK:
        missing = f"The request is over {MAX_TASK} characters long, so it cannot be checked. Shorten it."
    waiting = unsaved(kept, page) or (clause.intent not in _LOOKING and stretch.opened_form)
    return Progress(stretch, clauses[:number], tried, missing, waiting)
