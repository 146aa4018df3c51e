"""Turns digests, utterances and the clips that show them into what the wire and the notices carry."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypedDict

from sideclaw.daemon.bank import clips, readings
from sideclaw.daemon.bank.bank import Bank
from sideclaw.daemon.bank.sightings import Scope, SourceGap
from sideclaw.daemon.bank.transcripts import Said
from sideclaw.daemon.recall.digest import digest, lines_of, opening
from sideclaw.daemon.recall.index import Index
from sideclaw.daemon.recall.places import ZoneFilter
from sideclaw.daemon.service.events import local_time
from sideclaw.daemon.service.watching.frames_folder import fingerprint
from sideclaw.ipc import recall as wire
from sideclaw.ipc.runs import Utterance


class ClipFields(TypedDict):
    clip: str | None
    clip_offset: float | None


def clip_fields(
    bank: Bank, frames: Path, keyframe_ids: Collection[int], *, recording: bool = False
) -> dict[int, ClipFields]:
    """The clip of each keyframe, with null fields for any id that has none.

    With `recording`, it also names the clips whose files are yet to be written.
    """
    return _playable(frames, clips.of_keyframes(bank, keyframe_ids, recording=recording))


def _playable(frames: Path, cues: Mapping[int, clips.Cue]) -> dict[int, ClipFields]:
    found: dict[int, ClipFields] = defaultdict(lambda: ClipFields(clip=None, clip_offset=None))
    for key, cue in cues.items():
        if cue.fingerprint is None or cue.fingerprint == fingerprint(Path(cue.path)):
            found[key] = ClipFields(clip=str(frames / cue.path), clip_offset=round(cue.seconds, 3))
    return found


def utterances_to_wire(bank: Bank, frames: Path, said: Sequence[Said], mask: Callable[[str], str]) -> list[Utterance]:
    played = _playable(frames, clips.of_utterances(bank, [each.id for each in said]))
    return [
        Utterance(
            source=each.source,
            t=round(each.t, 2),
            end_t=round(each.end_t, 2),
            time=None if each.wall is None else local_time(each.wall),
            text=mask(each.text),
            language=each.language,
            confidence=round(each.confidence, 2),
            **played[each.id],
        )
        for each in said
    ]


def digest_to_wire(index: Index, scope: Scope, limit: int) -> wire.Digest:
    found = digest(index, scope, ZoneFilter.anywhere(index.bank), limit)
    read = readings.get(index.bank, {each.shown.picture_id for each in found.events})
    played = clip_fields(index.bank, index.frames, [each.shown.id for each in found.events])
    events = [
        wire.Happening(
            source=each.start.source,
            t=each.start.t,
            time=None if each.start.wall is None else local_time(each.start.wall),
            end_t=each.end.t if each.end else None,
            end_time=local_time(each.end.wall) if each.end and each.end.wall else None,
            what=index.mask(each.what),
            label=each.label,
            colour=each.colour,
            zones=list(each.zones),
            frame=str(index.frames / read[each.shown.picture_id].path),
            **played[each.shown.id],
        )
        for each in found.events
        if each.shown.picture_id in read
    ]
    gaps, text = list(map(gap_to_wire, found.gaps)), index.mask("\n".join(lines_of(found)))
    talk = [replace(own[0], text=opening(own), end_t=own[-1].end_t) for own in found.talk]
    said = utterances_to_wire(index.bank, index.frames, talk, index.mask)
    return wire.Digest(
        events=events, gaps=gaps, utterances=said, more=bool(found.earlier) or not found.whole, text=text
    )


def gap_to_wire(gap: SourceGap) -> wire.Unseen:
    end = None if gap.end_wall is None else local_time(gap.end_wall)
    return wire.Unseen(source=gap.source, t=gap.t, time=local_time(gap.wall), end_time=end, reason=gap.reason)
