"""The third stage: of the frames in which something changed, the few that tell what happened."""

from dataclasses import dataclass, replace
from typing import Generic

import numpy as np

from sideclaw.edge.gate.budget import Budget
from sideclaw.edge.gate.encoder import distance, encode
from sideclaw.edge.gate.habits import Manner, Restlessness
from sideclaw.edge.gate.hashes import difference
from sideclaw.edge.gate.look import TINY, WIDE, H, Levels, Look, Tiles, share
from sideclaw.edge.gate.reference import Novelty, Reference
from sideclaw.edge.gate.verdicts import Kept, Reason, Stage
from sideclaw.edge.gate.views import Views

GLANCE = 0.2
SETTLE = 1.0
PATIENCE = 4.0
LF = .9
RET = .7
OPENING = 0.4
PASSING = 0.3
DRIFT = 30
CUT = 0.2
DW = 0.4
CUT0 = .12
CK = 4
STALE = .6
FADE = .6
SH = .5
INANIMATE = 1.5
DS = 0.08
FD = 0.8
RES = 2.5


@dataclass
class Peak(Generic[H]):
    look: Look[H]
    novelty: Novelty
    score: float
    since: float
    lasted: float = 0


class ChangeGate(Generic[H]):
    def __init__(self, per_minute):
        self._budget, self._views = Budget(per_minute), Views()
        self.manner = Manner()
        self.ref = None
        self.out = []
        self.cur = None

    def begin(self, look):
        self.restless = Restlessness(look.thumbnail.grid)
        self.cur = self.best = self.prev = look
        self.calm = self.still = self.followed = self.now = look.t
        self.best_rest = 0
        self.calm_due = self.still_due = True
        self.peak = None
        self.opening = look.t
        self.pace = 0
        self.owed = False

    def same(self, look):
        if look.t - self.still <= GLANCE + 0.06:
            if self.best is self.cur:
                self.best = look
            self.cur = look
        self.prev = look
        self.wait(look.t)

    def wait(self, t):
        if self.peak and self.live:
            self.peak.lasted += t - self.now
        self.now = t
        if self.restless.age(t):
            self.still_due = True
        if t - self.still >= GLANCE:
            self.best, self.best_rest = self.cur, t - self.still
        if self.owed:
            if not self._budget.allows(t):
                return
            self.owed = False
            self.settle(replace(self.cur, t=t), SETTLE, t - self.still >= SETTLE)
        if self.still_due and t - self.still >= SETTLE:
            self.still_due = self.calm_due = False
            self.settle(self.cur, SETTLE, True)
        elif self.calm_due and t - self.calm >= SETTLE:
            self.calm_due = False
            self.settle(self.best, SETTLE - 0.01, False)
        if self.ref and t - max(self.calm, self.followed) >= DRIFT:
            self.followed = t
            if self.ref.distance(self.prev.thumbnail) > CUT:
                self.keep(replace(self.prev, t=t), Reason.SETTLED)
            elif (
                not self.ref.exactly(self.prev.thumbnail, self.restless.tiles).matters
                or not self.manner.drawn
                and not self.ref.broadly(t, self.prev.thumbnail, self.restless.tiles).matters
            ):
                self.ref.follow(self.prev.thumbnail)

    live = False

    def move(self, look, step):
        t = look.t
        moved = step > 1
        mask = self.restless.tiles
        size = share(moved & ~mask) if share(mask) < WIDE / 2 else share(moved)
        if size:
            self.manner.note(t, difference(self.prev.thumbnail, look.thumbnail) if self.now - self.still >= .15 else step, from_rest=self.now - self.still >= .15 or t - self.now >= 1.5, after_silence=t - self.now >= GLANCE * 1.5)
        silent = self.manner.drawn or t - self.now >= 1.5
        if not size:
            self.restless.note(t, moved)
            self.same(look)
            if not (share(mask) > WIDE / 10):
                return Stage.CHANGE
        else:
            until = t if silent else self.now
            if silent:
                self.wait(t - 1e-3)
            if size > TINY:
                if until - self.calm >= GLANCE:
                    self.settle(self.best, min(until - self.calm, SETTLE - 0.01), False)
            apart = distance(encode(self.prev.thumbnail), encode(look.thumbnail)) if size > WIDE / 2 else 0
            if apart > max(CUT0, CK * self.pace) and t - self.prev.t < 0.5:
                if (
                    self.peak
                    and self.peak.lasted >= OPENING
                    and (self.peak.novelty.distance or 0) > CUT
                    and not self.manner.drawn
                ):
                    self.keep(self.peak.look, Reason.PEAK)
                self.peak, self.opening = None, t
            else:
                self.pace += 0.3 * (apart - self.pace)
            self.restless.note(t, moved)
            if size > TINY:
                self.calm, self.calm_due, self.best_rest = t, True, 0
            if self.best_rest < GLANCE:
                self.best = look
            self.cur = self.prev = look
            self.still, self.still_due = t, True
        nov = (
            self.ref.broadly(t, look.thumbnail, self.restless.tiles)
            if self.ref
            else Novelty(np.ones(step.shape, bool), True)
        )
        if self.opening is not None and self.ref and not nov.matters and nov.size > WIDE:
            nov = replace(nov, matters=True)
        if nov.matters:
            score = (nov.size if nov.distance is None else 1 + nov.distance) * look.thumbnail.sharpness ** SH
            p = self.peak
            if p is None:
                self.peak = Peak(look, nov, score, t)
            else:
                fade = FADE ** (t - p.look.t) if nov.distance is not None and self.opening is None else LF ** (t - p.look.t)
                if score > p.score * fade:
                    p.look, p.novelty, p.score = look, nov, score
            if not self.live and not silent:
                self.peak.lasted += t - self.now
        self.wait(t)
        self.live = nov.matters
        p = self.peak
        if p:
            if self.opening is not None and t - self.opening >= OPENING and self.calm == t and not self.manner.drawn:
                self.keep(p.look, Reason.ONSET)
            elif (t - p.since >= PATIENCE or p.novelty.distance and self.opening is None and not self.manner.drawn and p.novelty.distance * (t - self.ref.t) > STALE and p.lasted >= 1.5) and p.lasted >= PASSING and not (self.calm_due and t > self.calm):
                self.keep(p.look, Reason.PEAK)
        return Stage.ENCODER if nov.distance is not None and not nov.matters else Stage.CHANGE

    def settle(self, look, held, exact):
        if self.ref is None:
            if held >= GLANCE:
                self.keep(look, Reason.SETTLED)
            return
        if look.t <= self.ref.t:
            look = replace(self.cur, t=self.now)
        drawn, mask = self.manner.drawn, self.restless.tiles
        if not drawn and held < FD:
            return
        nov = self.ref.exactly(look.thumbnail, mask) if drawn else self.ref.broadly(look.t, look.thumbnail, mask, stirred=bool(self.peak) or exact)
        if drawn and nov.matters:
            size = share(nov.tiles & (look.thumbnail.contrast > 20))
            need = SETTLE if size <= TINY else max(GLANCE, GLANCE * (DS / size) ** DW)
            if held < need or held < RET and self._views.find(look.thumbnail, .6):
                self.peak, self.live = None, False
                return
        p = self.peak
        if p and p.look.t < look.t and p.lasted >= PASSING:
            gone = p.novelty.tiles & (difference(look.thumbnail, p.look.thumbnail, leeway=True) > 1)
            if share(gone) > max(RES * nov.size, p.novelty.size / 2) and self.keep(p.look, Reason.PEAK):
                nov = replace(nov, matters=True)
        self.peak, self.live = None, False
        if nov.matters:
            self.owed = not self.keep(look, Reason.SETTLED)

    def flush(self):
        if self.cur is None:
            return
        if self.peak and self.calm == self.now and self.peak.lasted >= PASSING and not self.manner.drawn:
            self.keep(self.peak.look, Reason.PEAK)
        else:
            self.settle(self.cur, SETTLE, True)
        self.cur = None

    def keep(self, look, reason):
        self.peak, self.live, self.opening = None, False, None
        if not self._budget.allows(look.t):
            return False
        self._budget.spend(look.t)
        tiles = difference(self.ref.thumbnail, look.thumbnail) > 1 if self.ref else np.ones(look.thumbnail.grid, bool)
        self.ref = Reference(look.t, look.thumbnail, self.ref)
        view, returned = self._views.place(look.thumbnail, 0.6 if self.manner.drawn else 1)
        self.out.append(
            Kept(look.t, look.frame, reason, view, returned, share(tiles), _bounds(tiles), self.ref.foreground)
        )
        return True

    def take(self):
        out, self.out = self.out, []
        return out


def _bounds(tiles: Tiles) -> tuple[float, float, float, float]:
    rows, columns = np.nonzero(tiles)
    if not rows.size:
        return (0, 0, 1, 1)
    height, width = tiles.shape
    return (
        int(columns.min()) / width,
        int(rows.min()) / height,
        int(columns.max() + 1) / width,
        int(rows.max() + 1) / height,
    )
