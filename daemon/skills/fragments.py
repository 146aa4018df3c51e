"""The beginnings that routines share, as routines of their own."""

from collections.abc import Iterable
from itertools import takewhile

from sideclaw.daemon.skills.routine import Contract, Routine, Step, Verb

MIN_STEPS = 2


def shared_beginnings(routine: Routine, others: Iterable[Routine]) -> list[Routine]:
    """A fragment for each stretch of plain navigation with which `routine` and another begin, and then part."""
    way = [step.shape for step in takewhile(_navigates, routine.steps)]
    lengths = set()
    for other in others:
        pairs = zip(way, takewhile(_navigates, other.steps), strict=False)
        lengths.add(len(list(takewhile(lambda pair: pair[0] == pair[1].shape, pairs))))
    fragments = []
    for length in sorted(lengths):
        if MIN_STEPS <= length < len(routine.steps) and (there := routine.steps[length].contract):
            steps = tuple(
                step.model_copy(update={"contract": _page(step.contract or there)}) for step in routine.steps[:length]
            )
            fragments.append(Routine(app=routine.app, requests=(), steps=steps, end=_page(there)))
    return fragments


def _navigates(step: Step) -> bool:
    is_fixed = step.target is not None and "${" not in step.target.model_dump_json()
    return is_fixed and step.verb is Verb.TAP and step.want is None and bool(step.contract and not step.contract.only)


def _page(contract: Contract) -> Contract:
    """Which page it is, without what one request needed of it."""
    return Contract(
        app=contract.app,
        activity=contract.activity,
        forbidden=tuple(each for each in contract.forbidden if "${" not in each.model_dump_json()),
        landmarks=tuple(each for each in contract.landmarks if "${" not in each.label),
    )
