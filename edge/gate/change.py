"""The third stage: of the frames in which something changed, the few that tell what happened."""

from dataclasses import replace
from typing import Generic

import numpy as np

from sideclaw.edge.gate.encoder import ANOTHER_SCENE, SAME_SCENE
from sideclaw.edge.gate.hashes import difference
from sideclaw.edge.gate.keeper import Keeper
from sideclaw.edge.gate.look import H, Look
from sideclaw.edge.gate.manner import Manner
from sideclaw.edge.gate.passage import Cuts, Passage
from sideclaw.edge.gate.reference import FIDGET, NUDGE, Novelty, Reference
from sideclaw.edge.gate.rest import GLANCE, PAUSE, SETTLED, Rest, dwell
from sideclaw.edge.gate.restless import Restlessness
from sideclaw.edge.gate.tiles import TINY, WIDE, Levels, share
from sideclaw.edge.gate.verdicts import Reason, Stage

_SILENCE, _LONG_SILENCE = 0.3, 1.5
"""Seconds without a frame in which a screen, and a source of any kind, is taken to have stood still."""
_DRIFT = 30
"""Seconds between the reference's steps after slowly changing light."""
_LIFELESS = 3
"""Seconds of stillness after which a subject is a thing, and does not fidget."""


class ChangeGate(Generic[H]):
    """Judges one unbroken stretch of frames of one shape."""

    def __init__(self, first: Look[H], keeper: Keeper[H], manner: Manner) -> None:
        self.latest, self._latest_t = first.thumbnail, first.t
        self._keeper = keeper
        self._manner = manner
        self._restless = Restlessness(first.thumbnail.grid)
        self._rest = Rest(first)
        self._cuts = Cuts()
        self._passage = Passage[H](cut_at=first.t)
        self._followed = first.t
        self._owed = False
        """The limit refused the picture at rest, so it is offered again."""
        self._unweighed = 0.0
        self._weigh(first)

    def stay(self, look: Look[H]) -> None:
        """No tile has moved."""
        self._unweighed = 0
        self._rest.stay(look)
        self._pass(look)

    def move(self, look: Look[H], step: Levels) -> Stage:
        """`step` is the hashes' difference from the last picture that moved. Returns who had the last word."""
        moved, restless = step > 1, self._restless.tiles
        seconds = look.t - self._latest_t
        size = share(moved if share(restless) > WIDE / 2 else moved & ~restless)
        if size:
            self._learn(look, step, size)
            self._end_rest(look.t, size)
            if size > WIDE and self._manner.drawn and self._rest.calm:
                self._passage = Passage(cut_at=look.t)
            elif not self._manner.drawn and self._cuts.between(self.latest, look.thumbnail, size, seconds):
                self._cut(look.t)
        self._rest.move(look, size)
        self._restless.note(look.t, moved)
        self._unweighed += min(seconds, GLANCE) if self._manner.drawn else seconds
        # Most of a screen's motion is over within a glance, so it is weighed less often than a camera's.
        due = self._unweighed > GLANCE if self._manner.drawn else size or share(restless) > WIDE / 10
        novelty = self._weigh(look) if due else None
        self._pass(look)
        return Stage.ENCODER if novelty and novelty.distance is not None and not novelty.matters else Stage.CHANGE

    def wait(self, t: float) -> None:
        rest, passage, reference = self._rest, self._passage, self._keeper.reference
        rest.wait(t)
        if self._restless.age(t):
            rest.reopen()
        if reference and rest.still >= _LIFELESS:
            reference.drop_subject()
        if self._owed:
            if self._keeper.budget.allows(t):
                self._settle(replace(rest.showing, t=t), SETTLED)
        elif rest.still >= SETTLED and not rest.still_judged:
            rest.still_judged = rest.calm_judged = True
            self._settle(rest.showing, SETTLED)
        elif rest.calm >= SETTLED and not rest.calm_judged:
            rest.calm_judged = True
            self._settle(rest.best, PAUSE)
        elif passage.peak and (rest.calm_judged or not rest.calm):
            if passage.has_opened(t) and not self._manner.drawn:
                self._keep(passage.peak.look, Reason.ONSET)
            elif passage.is_overdue(t, reference.t if reference else 0, self._manner.drawn):
                self._keep(passage.peak.look, Reason.PEAK)

    def finish(self) -> None:
        rest, peak = self._rest, self._passage.lasting
        if peak and not rest.calm and not self._manner.drawn:
            self._keep(peak.look, Reason.PEAK)
        else:
            self._settle(rest.showing, SETTLED)

    def _pass(self, look: Look[H]) -> None:
        self.latest, self._latest_t = look.thumbnail, look.t
        self.wait(look.t)
        reference = self._keeper.reference
        if reference and not self._manner.drawn and look.t - max(self._rest.calm_since, self._followed) >= _DRIFT:
            self._follow_light(reference, look)

    def _learn(self, look: Look[H], step: Levels, size: float) -> None:
        rest = self._rest
        if rest.still >= 0.75 * GLANCE:
            self._manner.starts(look.t, difference(self.latest, look.thumbnail) * ~self._restless.tiles)
        elif look.t - rest.now >= _SILENCE:
            self._manner.follows_silence(look.t, step)
        else:
            self._manner.goes_on(look.t, step, unbroken=size > TINY and not rest.calm)

    def _end_rest(self, t: float, size: float) -> None:
        rest, silence = self._rest, t - self._rest.now
        if silence >= _LONG_SILENCE or (self._manner.drawn and (rest.calm or silence >= _SILENCE)):
            self.wait(t - 1e-4)
        if size > TINY:
            if rest.calm >= GLANCE:
                self._settle(rest.best, min(rest.calm, PAUSE))
            self._owed = False

    def _cut(self, t: float) -> None:
        """A shot that has moved on from its keyframe gets another before it goes."""
        peak = self._passage.lasting
        if peak and (peak.novelty.distance or 0) > ANOTHER_SCENE:
            self._keep(peak.look, Reason.PEAK)
        self._passage = Passage(cut_at=t)

    def _weigh(self, look: Look[H]) -> Novelty:
        """Offer a frame in motion as the peak of what is passing."""
        if reference := self._keeper.reference:
            # The older the keyframe, the less it takes to replace it. On a screen, pages that look alike are not alike.
            bar = 0 if self._manner.drawn else max(SAME_SCENE, ANOTHER_SCENE / max(1, look.t - reference.t))
            novelty = reference.broadly(look.thumbnail, self._restless.tiles, FIDGET * reference.sightings, bar)
        else:
            novelty = Novelty(np.ones(look.thumbnail.grid, bool), True)
        if novelty.matters:
            self._passage.note(look, novelty, self._unweighed)
        self._unweighed = 0
        return novelty

    def _settle(self, look: Look[H], held: float) -> None:
        """Judge a picture that has rested for `held` seconds. Only one that is quite still counts as SETTLED."""
        reference, passage, self._owed = self._keeper.reference, self._passage, False
        if reference is None:
            self._keep(look, Reason.SETTLED)
            return
        if look.t < reference.t:
            look = replace(self._rest.showing, t=self._rest.now)
        if self._manner.drawn or (self._manner.abrupt and held >= SETTLED):
            novelty = reference.exactly(look.thumbnail, self._restless.tiles)
            if novelty.matters and not self._has_dwelt(look, novelty, held):
                self._passage = Passage()
                return
        elif held >= PAUSE:
            slack = NUDGE if passage.peak or held >= SETTLED else FIDGET
            novelty = reference.broadly(look.thumbnail, self._restless.tiles, slack, SAME_SCENE)
        else:
            return
        lost = passage.lost_in(look, novelty)
        if lost:
            self._keep(lost.look, Reason.PEAK)
        if lost or novelty.matters:
            self._owed = not self._keep(look, Reason.SETTLED)
            return
        if novelty.distance is not None:
            reference.follow(look.thumbnail)
        if not passage.peak or passage.peak.look.t <= look.t:
            self._passage = Passage()

    def _has_dwelt(self, look: Look[H], novelty: Novelty, held: float) -> bool:
        if novelty.size <= TINY and held < SETTLED:
            return min(self._rest.best_held, PAUSE) >= dwell(novelty.size)
        if held >= PAUSE:
            return True
        inked = share(novelty.tiles & look.thumbnail.detailed)
        return held >= dwell(inked) and not self._keeper.views.knows(look.thumbnail, drawn=True)

    def _follow_light(self, reference: Reference, look: Look[H]) -> None:
        """Daylight moves the reference and is no event, until the scene is another for it, as at dusk."""
        self._followed = look.t
        if reference.distance(look.thumbnail) > ANOTHER_SCENE:
            self._keep(look, Reason.SETTLED)
        elif not reference.broadly(look.thumbnail, self._restless.tiles, FIDGET, SAME_SCENE).matters:
            reference.follow(look.thumbnail)

    def _keep(self, look: Look[H], reason: Reason) -> bool:
        self._passage = Passage()
        return self._keeper.keep(look, reason, self._manner.drawn)
