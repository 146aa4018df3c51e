"""Makes a keyframe of a look, if the limit allows."""

from typing import Generic

import numpy as np

from sideclaw.edge.gate.budget import Budget
from sideclaw.edge.gate.hashes import difference
from sideclaw.edge.gate.look import H, Look
from sideclaw.edge.gate.reference import Reference
from sideclaw.edge.gate.tiles import bounds, share
from sideclaw.edge.gate.verdicts import Kept, Reason
from sideclaw.edge.gate.views import Views


class Keeper(Generic[H]):
    def __init__(self, per_minute: int) -> None:
        self.budget = Budget(per_minute)
        self.views = Views()
        self.reference: Reference | None = None
        self._kept: list[Kept[H]] = []

    def keep(self, look: Look[H], reason: Reason, drawn: bool) -> bool:
        if not self.budget.allows(look.t):
            return False
        self.budget.spend(look.t)
        before, thumbnail = self.reference, look.thumbnail
        changed = difference(before.thumbnail, thumbnail) > 1 if before else np.ones(thumbnail.grid, bool)
        self.reference = Reference(look.t, thumbnail, before)
        view, returned = self.views.place(thumbnail, drawn)
        self._kept.append(
            Kept(look.t, look.frame, reason, view, returned, share(changed), bounds(changed), self.reference.foreground)
        )
        return True

    def take(self) -> list[Kept[H]]:
        """What has been kept since the last call."""
        kept, self._kept = self._kept, []
        return kept
