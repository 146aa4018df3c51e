"""From how well each keyframe fits, and the question's place in time, to the few that are looked at."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from sideclaw.daemon.recall import layout
from sideclaw.daemon.recall.finding import Fit
from sideclaw.daemon.recall.question import Edge, Question

MOST_FRAMES = 3
_NEARLY = 0.15
"""How much less of a question's words a keyframe may show than the best does, and still count as a match."""
_AS_GOOD = 0.15


def eligible(question: Question, fits: Sequence[Fit]) -> list[Fit]:
    """The keyframes that show the subject at the time that is asked about, best first."""
    if question.edge is Edge.NOW:
        fits = current(fits)
    if question.occasion is not None:
        found = occasions(question, fits)
        if len(found) == 1 and question.occasion:
            # The subject never left, so each picture of it is an occasion.
            found = [[each] for each in found[0]]
        return best_first(found[question.occasion]) if -len(found) <= question.occasion < len(found) else []
    showing = [each for each in fits if each.has_subject]
    if question.edge is Edge.START:
        return showing
    if question.edge is Edge.END:
        return showing[::-1]
    if question.anchor:
        return matches(showing)[:: 1 if question.anchor.after else -1]
    return best_first(showing)


def current(fits: Sequence[Fit]) -> list[Fit]:
    """The last keyframe of each source; of each live one, if there are any."""
    last = {each.candidate.sighting.source: each for each in fits}.values()
    return [each for each in last if each.candidate.sighting.wall is not None] or list(last)


def occasions(question: Question, fits: Sequence[Fit]) -> list[list[Fit]]:
    """The stretches in which the subject was in view, in time order."""

    def showing(fit: Fit) -> str:
        if fit.has_subject and question.layer:
            return layout.joined(fit.candidate.layer(question.layer))
        return "subject" if fit.has_subject else ""

    by_source = sorted(fits, key=lambda each: each.candidate.sighting.source)
    runs = groupby(by_source, lambda each: (each.candidate.sighting.source, showing(each)))
    return sorted((list(run) for (_, shown), run in runs if shown), key=lambda run: run[0].candidate.sighting.id)


def matches(fits: Sequence[Fit]) -> list[Fit]:
    """Those that show about as much of the question as the best does, in the order given."""
    best = max((each.coverage for each in fits), default=0)
    return [each for each in fits if each.coverage >= best - _NEARLY]


def best_first(fits: Sequence[Fit]) -> list[Fit]:
    """Of those that fit about as well as the best, a live source's latest comes first: it has overtaken the others."""
    best = max((each.score for each in fits), default=0)

    def rank(fit: Fit) -> tuple[float, float]:
        wall = fit.candidate.sighting.wall
        return -wall if wall is not None and fit.score >= best - _AS_GOOD else 0, -fit.score

    return sorted(fits, key=rank)


def few(fits: Iterable[Fit]) -> list[Fit]:
    """The first that are different pictures."""
    distinct: dict[int, Fit] = {}
    for each in fits:
        distinct.setdefault(each.candidate.sighting.picture_id, each)
    return list(distinct.values())[:MOST_FRAMES]
