"""`picture`: what a source or a device shows now. It is withheld wherever a keyframe of it would not be kept."""

import io
from base64 import b64encode
from collections.abc import Callable, Sequence
from functools import partial

from PIL import Image

from sideclaw.daemon.bank import readings, sources
from sideclaw.daemon.bank.sources import SourceRow, WatchState
from sideclaw.daemon.bank.zones import Zone
from sideclaw.daemon.errors import Code, DaemonError
from sideclaw.daemon.service.daemon import Daemon
from sideclaw.daemon.service.devices import DeviceWorker
from sideclaw.daemon.service.events import local_time
from sideclaw.daemon.service.excluded import Exclusions
from sideclaw.daemon.service.handlers.sources import sources_to_wire
from sideclaw.daemon.service.mirror import BARRED, HIDDEN, NoPicture
from sideclaw.daemon.service.watching.reasons import WITHHELD
from sideclaw.daemon.service.watching.targets import SourceKind
from sideclaw.ipc.pictures import GetPicture, Picture

_PAUSED = Picture(state="paused", problem="Watching is paused.")
_QUALITY = 85


def picture(daemon: Daemon, request: GetPicture) -> Picture:
    if request.source is None:
        return _of_device(daemon, daemon.devices.get(request.device), request)
    if not (row := sources.named(daemon.bank, request.source)).live:
        raise DaemonError(Code.BAD_REQUEST, f"{row.name} is a file, which has no present. See `sideclaw timeline`.")
    if row.kind == SourceKind.SCREEN and not row.over:
        return _of_device(daemon, daemon.devices.get(row.location), request)
    return _of_source(daemon, row, request)


def _of_source(daemon: Daemon, row: SourceRow, request: GetPicture) -> Picture:
    """The frame that the gate last saw, so the camera gets no extra request."""
    if row.state is WatchState.PAUSED:
        return _PAUSED
    (source,), session = sources_to_wire(daemon, [row]), daemon.watching.sessions.of(row)
    if source.state != "watching" or not (present := session and session.present):
        return Picture(state=source.state, problem=source.problem or "It sends no pictures at present.")
    frame, kept = present
    # The indexer deletes a picture in which it reads a secret.
    if kept and daemon.vault.names() and not readings.get(daemon.bank, [kept]):
        return Picture(state=HIDDEN, problem=WITHHELD)
    from sideclaw.edge.streams.pixels import upright  # Only now, since it loads FFmpeg.

    stamp, masks = f"{frame.arrived:.4f}/{frame.rotation}", _masks(daemon, [row])
    encoded = None if stamp == request.after else _encoded(upright(frame, request.size), masks)
    return Picture(state="live", jpeg=encoded, stamp=stamp, time=source.last_seen)


def _of_device(daemon: Daemon, worker: DeviceWorker, request: GetPicture) -> Picture:
    if _is_paused(daemon, worker):
        return _PAUSED
    if not request.look:
        shot = worker.mirror.picture(partial(_barred_test, daemon, worker), in_use=worker.runner.current is not None)
    elif png := daemon.tasks.operator.picture(worker):
        shot = worker.mirror.adopt(png)
    else:
        shot = NoPicture(HIDDEN, BARRED)
    if _is_paused(daemon, worker):  # Taking it may have lasted seconds.
        return _PAUSED
    if isinstance(shot, NoPicture):
        return Picture(state=shot.state, problem=shot.why)
    masks = _masks(daemon, _screens(daemon, worker))
    encoded = None if shot.stamp == request.after else _encoded(shot.image(request.size), masks)
    return Picture(state="live", jpeg=encoded, stamp=shot.stamp, time=local_time(shot.wall), screen=shot.size)


def _masks(daemon: Daemon, rows: Sequence[SourceRow]) -> list[Zone]:
    return [zone for row in rows for zone in daemon.watching.zoning.of(row.name) if zone.mask]


def _encoded(image: Image.Image, masks: Sequence[Zone]) -> str:
    from PIL import ImageDraw  # It loads FreeType.

    for mask in masks:
        ImageDraw.Draw(image).polygon([(x * image.width, y * image.height) for x, y in mask.points], fill="black")
    image.save(data := io.BytesIO(), "JPEG", quality=_QUALITY)
    return b64encode(data.getvalue()).decode()


def _screens(daemon: Daemon, worker: DeviceWorker) -> list[SourceRow]:
    """The sources that watch this device."""
    screens = (row for row in sources.listed(daemon.bank) if row.kind == SourceKind.SCREEN and not row.over)
    return [row for row in screens if row.location.casefold() == worker.name.casefold()]


def _is_paused(daemon: Daemon, worker: DeviceWorker) -> bool:
    """A device is paused if its screen's source is.

    If its screen is no source, it follows the pause of all watching.
    """
    own = [row.state is WatchState.PAUSED for row in _screens(daemon, worker)]
    return any(own) if own else sources.all_paused(daemon.bank)


def _barred_test(daemon: Daemon, worker: DeviceWorker) -> Callable[[str], bool] | None:
    excluded, rules = daemon.config.watch.excluded_apps, daemon.config.policy
    if not (excluded or rules.forbidden_apps or rules.allowed_apps is not None):
        return None
    exclusions, policy = Exclusions(excluded, lambda: worker.device), daemon.tasks.operator.policy(worker)
    return lambda app: exclusions.cover(app) or not policy.permits(app)


HANDLERS = (picture,)
