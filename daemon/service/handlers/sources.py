"""Watching, hearing, pausing and forgetting."""

from base64 import b64decode
from dataclasses import asdict

from sideclaw.daemon.bank import gaps, hearing, keyframes, sources
from sideclaw.daemon.bank.hearing import HearingRow
from sideclaw.daemon.bank.sightings import Scope, SourceGap
from sideclaw.daemon.bank.sources import SourceRow, WatchState
from sideclaw.daemon.errors import Code, DaemonError
from sideclaw.daemon.service.daemon import Daemon
from sideclaw.daemon.service.events import local_time
from sideclaw.daemon.service.watching.pairing import pair
from sideclaw.daemon.service.watching.targets import SourceKind, to_watch
from sideclaw.ipc import sources as wire
from sideclaw.ipc.wire import Ok

_GAPS_SHOWN = 100
_STATES: dict[WatchState, wire.SourceState] = {
    WatchState.ACTIVE: "starting",
    WatchState.PAUSED: "paused",
    WatchState.ENDED: "ended",
    WatchState.FAILED: "failed",
}


def watch(daemon: Daemon, request: wire.Watch) -> wire.Source:
    row = daemon.watching.watch(
        to_watch(request.target, daemon.devices, request.every),
        request.name,
        rotate=request.rotate,
        sound=request.sound,
    )
    if request.hurry and not row.live:
        daemon.indexer.hurry(row.id)
    return sources_to_wire(daemon, [row])[0]


def hear(daemon: Daemon, request: wire.Hear) -> wire.Source:
    return sources_to_wire(daemon, [daemon.watching.hear(request.source, request.on)])[0]


def pair_camera(daemon: Daemon, request: wire.PairCamera) -> wire.Source:
    return sources_to_wire(daemon, [pair(daemon.watching, request)])[0]


def find_cameras(daemon: Daemon, request: wire.FindCameras) -> wire.FoundCameras:
    from sideclaw.edge.streams.onvif.discovery import discover

    return wire.FoundCameras(cameras=[wire.FoundCamera(**asdict(camera)) for camera in discover()])


def push(daemon: Daemon, request: wire.Push) -> Ok:
    try:
        jpeg = b64decode(request.jpeg)
    except ValueError:
        raise DaemonError(Code.BAD_REQUEST, "`jpeg` is not base64. Encode the file's bytes.") from None
    daemon.watching.push(request.name, jpeg, request.rotate)
    return Ok()


def list_sources(daemon: Daemon, request: wire.ListSources) -> wire.Sources:
    return wire.Sources(sources=sources_to_wire(daemon, sources.listed(daemon.bank)))


def show_source(daemon: Daemon, request: wire.GetSource) -> wire.SourceDetail:
    row = sources.named(daemon.bank, request.name)
    (source,) = sources_to_wire(daemon, [row])
    unseen = gaps.latest(daemon.bank, row.id, _GAPS_SHOWN)
    unheard = hearing.coverage(daemon.bank, Scope(row.id)).gaps[-_GAPS_SHOWN:]
    return wire.SourceDetail(**dict(source), gaps=[*map(_gap, unseen)], sound_gaps=[*map(_sound_gap, unheard)])


def remove_source(daemon: Daemon, request: wire.RemoveSource) -> wire.Forgotten:
    return wire.Forgotten(**asdict(daemon.eraser.remove_source(request.name)))


def trust(daemon: Daemon, request: wire.TrustCertificate) -> Ok:
    daemon.watching.certificates.accept(request.fingerprint)
    return Ok()


def pause(daemon: Daemon, request: wire.Pause) -> wire.Sources:
    return wire.Sources(sources=sources_to_wire(daemon, daemon.watching.pause(request.source)))


def resume(daemon: Daemon, request: wire.Resume) -> wire.Sources:
    return wire.Sources(sources=sources_to_wire(daemon, daemon.watching.resume(request.source)))


def forget(daemon: Daemon, request: wire.Forget) -> wire.Forgotten:
    until = request.until.timestamp() if request.until else None
    return wire.Forgotten(**asdict(daemon.eraser.forget(request.since.timestamp(), until, request.source)))


def sources_to_wire(daemon: Daemon, rows: list[SourceRow]) -> list[wire.Source]:
    # Counted after the rows were read, so that a file that has ended has no picture left out.
    waiting, heard = keyframes.waiting(daemon.bank), hearing.of_sources(daemon.bank)
    return [_source(daemon, row, waiting.get(row.id, 0), heard.get(row.id, HearingRow())) for row in rows]


def _source(daemon: Daemon, row: SourceRow, waiting: int, heard: HearingRow) -> wire.Source:
    state, problem, progress = _STATES[row.state], row.problem, row.progress
    if session := daemon.watching.sessions.of(row):
        (state, problem), progress = session.condition, session.progress
    elif row.state is WatchState.ACTIVE and row.kind == SourceKind.PUSHED:
        state, problem = "offline", "No pictures were pushed."
    return wire.Source(
        name=row.name,
        kind=row.kind,
        location=row.location,
        live=row.live,
        lasting=row.lasting and not row.over,
        state=state,
        problem=problem,
        t=progress.last_t,
        last_seen=local_time(progress.last_wall) if progress.last_wall else None,
        frames=progress.frames,
        keyframes=row.kept,
        bytes=row.held_bytes,
        waiting=waiting,
        rotate=daemon.watching.rotations.get(row.name),
        sound=heard.wanted,
        heard_t=heard.heard_t,
        utterances=heard.said,
        sound_problem=heard.problem if not row.live or state == "watching" else None,
    )


def _gap(gap: gaps.GapRow) -> wire.Gap:
    return wire.Gap(
        t=gap.start.t,
        time=local_time(gap.start.wall),
        end_t=gap.end.t if gap.end else None,
        end_time=local_time(gap.end.wall) if gap.end else None,
        reason=gap.reason,
    )


def _sound_gap(gap: SourceGap) -> wire.Gap:
    end = None if gap.end_wall is None else gaps.Moment(gap.t + gap.end_wall - gap.wall, gap.end_wall)
    return _gap(gaps.GapRow(gaps.Moment(gap.t, gap.wall), end, gap.reason))


HANDLERS = (
    watch,
    hear,
    pair_camera,
    find_cameras,
    push,
    list_sources,
    show_source,
    remove_source,
    trust,
    pause,
    resume,
    forget,
)
