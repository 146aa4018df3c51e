"""Says what could have hidden an answer: a gap in a source, or pictures that are not indexed yet."""

from dataclasses import replace

from sideclaw.daemon.bank import sightings
from sideclaw.daemon.bank.bank import Bank
from sideclaw.daemon.bank.sightings import Scope, Sighting, SourceGap, clock
from sideclaw.daemon.recall.question import Edge, Question


def caveats(bank: Bank, question: Question, scope: Scope, best: Sighting | None) -> list[str]:
    """Sentences that warn of what could have hidden the answer. `best` is its best evidence, or None with no answer."""
    if best:
        scope = replace(scope, source_id=best.source_id)
    gaps = [gap for gap in sightings.gaps(bank, scope) if _could_hide(gap, question, scope, best)]
    said = []
    if gaps:
        gap = gaps[-1]
        span = (
            f"since {clock(gap.wall)}" if gap.end_wall is None else f"from {clock(gap.wall)} to {clock(gap.end_wall)}"
        )
        others = f", and {len(gaps) - 1} more before it" if gaps[1:] else ""
        said.append(f"A gap could hide the answer: {gap.source}, {span} ({gap.reason.rstrip('.')}){others}.")
    if waiting := sightings.unindexed(bank, scope):
        said.append(f"{waiting} picture{' is' if waiting == 1 else 's are'} not fully indexed yet.")
    return said


def _could_hide(gap: SourceGap, question: Question, scope: Scope, best: Sighting | None) -> bool:
    if question.edge is Edge.NOW:
        return gap.end_wall is None
    if best is None or best.wall is None:
        return True
    if question.counts_from_start:
        return gap.wall < best.wall
    # Otherwise something later may have overtaken the answer.
    return scope.timed or gap.wall >= best.wall
