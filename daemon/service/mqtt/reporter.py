"""Reads from the bank all that Home Assistant is to know. What is gone from the bank is gone from the report."""

from collections.abc import Callable
from pathlib import Path

from sideclaw.daemon.agent.guard.secrets import Vault
from sideclaw.daemon.agent.pending import Need, Pending
from sideclaw.daemon.bank import readings, runs, sightings, sources, triggers
from sideclaw.daemon.bank.bank import Bank
from sideclaw.daemon.bank.sightings import Scope
from sideclaw.daemon.bank.sources import SourceRow, WatchState
from sideclaw.daemon.recall.places import ZoneFilter
from sideclaw.daemon.service.mqtt.entities import Area, CameraEntities, Report, TriggerEntity
from sideclaw.daemon.service.mqtt.occupancy import Occupancy
from sideclaw.daemon.service.watching.targets import SourceKind


class Reporter:
    """Create it before any source is watched, so that it can tell old keyframes from the present."""

    def __init__(self, bank: Bank, vault: Vault, frames: Path) -> None:
        self._bank, self._vault, self._frames = bank, vault, frames
        self._before_start = max((each.id for each in sightings.latest(bank, Scope(), 1)), default=0)
        self._cameras: dict[int, Occupancy] = {}
        self.firings: dict[int, int] = {}
        """The keyframe that went with each trigger's last notice."""

    def report(self, is_seen: Callable[[SourceRow], bool]) -> Report:
        bank, listed = self._bank, sources.listed(self._bank)
        # No detector looks at a screen, so none of its pictures leaves unless a trigger was told to send it.
        rows = [
            row
            for row in listed
            if row.kind in (SourceKind.CAMERA, SourceKind.PUSHED) and (row.lasting or not row.over)
        ]
        self._cameras = {
            row.id: self._cameras.get(row.id) or Occupancy(bank, row.id, self._before_start) for row in rows
        }
        paused = {row.id for row in listed if row.state is WatchState.PAUSED}
        watchful = [
            TriggerEntity(row.id, row.spec.condition, row.spec.notify, self._picture(self.firings.get(row.id), paused))
            for row in triggers.listed(bank)
            if row.spec.condition
        ]
        blocked = [runs.get(bank, run).outcome.pending for run in runs.with_status(bank, runs.RunStatus.BLOCKED)]
        approvals = sum(Pending.load(each).need is Need.APPROVAL for each in blocked if each)
        cameras = [self._camera(row, is_seen(row), paused) for row in rows]
        return Report(cameras, watchful, approvals, len(blocked) - approvals)

    def _camera(self, row: SourceRow, is_seen: bool, paused: set[int]) -> CameraEntities:
        occupancy = self._cameras[row.id]
        if row.state is not WatchState.ACTIVE:
            occupancy.look_away()
        areas = [
            Area(zone, found.counts if is_seen else None, self._picture(found.arrival, paused))
            for zone, found in occupancy.now(ZoneFilter.anywhere(self._bank, row.name)).items()
        ]
        return CameraEntities(row.name, areas)

    def _picture(self, keyframe_id: int | None, paused: set[int]) -> Path | None:
        keyframe = sightings.get(self._bank, keyframe_id) if keyframe_id else None
        if keyframe is None or keyframe.source_id in paused:
            return None
        reading = readings.get(self._bank, [keyframe.picture_id]).get(keyframe.picture_id)
        # Until its text is read, it may show a secret.
        if reading is None or (reading.lines is None and self._vault.names()):
            return None
        return self._frames / reading.path
