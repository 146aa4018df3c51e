"""Mends a routine from a run in which it broke and the executor finished the job."""

from collections.abc import Sequence

from sideclaw.daemon.skills.deriving import Deriver
from sideclaw.daemon.skills.layout import is_dialog
from sideclaw.daemon.skills.learning import assemble, make_step
from sideclaw.daemon.skills.merging import merged
from sideclaw.daemon.skills.routine import Routine, Verb
from sideclaw.daemon.skills.trace import Deed, essence
from sideclaw.edge.devices.screen import Screen


def repaired(
    old: Routine, broke_at: int, since: Sequence[Deed], end: Screen, deriver: Deriver, *, recovered: bool
) -> Routine:
    """The verified beginning, joined to what was done `since`. If the routine then `recovered`, its end stays too."""
    own = next((number for number, deed in enumerate(since) if deed.step is not None), len(since))
    deeds = essence(since[:own] if recovered else since, taught=False)
    new = [make_step(deeds, number, deriver) for number in range(len(deeds))]
    if not recovered:
        mended = assemble(**dict(old) | {"steps": [*old.steps[:broke_at], *new], "end": deriver.end(end, deeds)})
        return merged(old, mended) or mended
    # Whatever stood in the way once may not be there the next time, so it is no step.
    popups = (step for step, deed in zip(new, deeds, strict=True) if step.verb is Verb.TAP and is_dialog(deed.before))
    return assemble(**dict(old) | {"popups": list(dict.fromkeys([*old.popups, *popups]))})
