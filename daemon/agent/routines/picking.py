"""Finds the routine for a request, or for its beginning."""

from collections.abc import Sequence
from dataclasses import replace

from sideclaw.daemon.agent.local.apps import named_as_place, only_names, role_asked
from sideclaw.daemon.agent.local.page import Page as ScreenPage
from sideclaw.daemon.agent.local.request import asks_to_compose, read_request
from sideclaw.daemon.agent.local.words import found, share, terms
from sideclaw.daemon.agent.moves import Decision, Move, Perform, Situation, TouchElement, Who
from sideclaw.daemon.agent.pending import BlockedError, Need, Pending
from sideclaw.daemon.agent.routines.course import Fit, Leg, Repertoire
from sideclaw.daemon.skills.appmap import Page
from sideclaw.daemon.skills.contracts import locate
from sideclaw.daemon.skills.library import Library, Match, Skill, State
from sideclaw.daemon.skills.paring import apps_of
from sideclaw.daemon.skills.vocabulary import ORDER, SEQUEL
from sideclaw.edge.devices.actions import OpenApp
from sideclaw.edge.devices.naming import folded
from sideclaw.edge.devices.screen import Screen

_MAX_SPLITS = 20
_SPOKEN_OF = 0.75


def by_sentence(library: Library, request: str, screen: Screen, apps: Sequence[str]) -> Leg | None:
    """Among the routines of `apps`. Raises BlockedError where those of several fit and none is in front."""
    matches = [each for each in library.match(request) if each.skill.app in (*apps, screen.app)]
    if asks_to_compose(request):
        matches = [each for each in matches if not each.binding.changes]
    if not matches:
        return None
    best = matches[0].binding
    rivals = [each for each in matches if each.binding.skeleton == best.skeleton or _rank(each) == _rank(matches[0])]
    in_front = next((each for each in rivals if each.skill.app == screen.app), None)
    tied = list(dict.fromkeys(each.skill.app for each in rivals if each.binding.changes == best.changes))
    if in_front is None and len(tied) > 1:
        openings = [Decision(Perform(OpenApp(app)), Who.PERSON, None, True, "the person chose it") for app in tied]
        question = Pending(Need.CHOICE, "Routines of several apps fit. Which is meant?", options=tuple(tied))
        raise BlockedError(question.holding(openings, screen))
    match = in_front or matches[0]
    return Leg(match.skill.id, match.skill.version, Fit.SENTENCE, dict(match.binding.arguments), match.binding.changes)


def by_beginning(library: Library, request: str, screen: Screen, apps: Sequence[str]) -> Leg | None:
    """The routine for the longest beginning of a request that goes on to want something else."""
    joints = [joint for joint in SEQUEL.finditer(request) if ORDER.match(f"and {request[joint.end() :]}")]
    for joint in reversed(joints[:_MAX_SPLITS]):
        if leg := by_sentence(library, request[: joint.start()], screen, apps):
            return replace(leg, rest=request[joint.end() :])
    return None


def is_for_another_app(leg: Leg, skill: Skill, request: str, situation: Situation) -> bool:
    """Whether the request names an app that the routine never enters. Only the very sentence that was taught may.

    Other words for a text or a call mean the default app, whichever one a like sentence was taught in.
    """
    if (leg.fit is Fit.SENTENCE and not leg.changes) or not (clauses := read_request(request)):
        return False
    clause, installed = clauses[0], situation.apps
    named = named_as_place(clause, installed) or only_names(clause, installed, ScreenPage(situation.screen))
    # The name may be a value, as in "uninstall Chess".
    if named and {folded(each) for each in named.names} & {folded(each) for each in leg.arguments.values()}:
        return False
    defaults = [app for app in installed if leg.fit is Fit.PARAPHRASE and role_asked(clause) in app.roles]
    meant = {app.id for app in ([named] if named else defaults)}
    return bool(meant) and not meant & {skill.app, *apps_of(skill.routine)}


def fragment_from(repertoire: Repertoire, request: str, screen: Screen, move: Move) -> Leg | None:
    """The longest fragment that begins with `move` and ends on the page that the request speaks of."""
    if not isinstance(move, TouchElement) or move.gesture != "tap":
        return None
    fragments = [each for each in repertoire.library.listed(screen.app, "fragment") if each.state == State.ACTIVE]
    for skill in sorted(fragments, key=lambda each: -len(each.routine.steps)):
        steps = skill.routine.steps
        first = locate(steps[0], screen, {}).target if steps else None
        if first and screen.receiver(first) is screen.receiver(move.element):
            pages = repertoire.atlas.of(screen.app).along(screen, [step.target for step in steps if step.target])
            *passed, reached = [0, *(_relevance(page, request) for page in pages)]
            if len(pages) == len(steps) and reached > max(passed):
                return Leg(skill.id, skill.version, Fit.FRAGMENT)
    return None


def _rank(match: Match) -> tuple[int, int]:
    return match.binding.changes, len(match.binding.skeleton)


def _relevance(page: Page, request: str) -> int:
    """The most words that the request shares with a label that it all but names."""
    said = terms(request)
    return max((len(found(terms(e), said)) for e in page.labels if share(terms(e), said) >= _SPOKEN_OF), default=0)
