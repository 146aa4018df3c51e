from io import BytesIO
from threading import Event

import av
import pytest
from PIL import Image

from sideclaw.edge.errors import Code, StreamError
from sideclaw.edge.streams.keyframes import Keyframe, Resumed, Watcher
from sideclaw.edge.streams.source import Frame, Gap, Still
from support.clips import room

NOON = 1_900_000_000


def frame(t, seed):
    return Frame(t, av.VideoFrame.from_ndarray(room(seed), "rgb24"), wall=NOON + t)


class Script:
    live = True

    def __init__(self, *items):
        self._items = items

    def read(self, stop):
        for item in self._items:
            if isinstance(item, Exception):
                raise item
            yield item


def test_a_still_source_gives_its_keyframe_without_another_frame():
    watcher = Watcher(Script(frame(0, 0), *(Still(tick / 2) for tick in range(1, 20))))
    keyframe = next(watcher.run(Event()))
    assert (keyframe.t, keyframe.wall, watcher.last_t) == (0, NOON, 1)
    assert Image.open(BytesIO(keyframe.jpeg(240))).size == (240, 136)


def test_what_was_seen_before_a_gap_comes_before_it():
    gap = Gap(2.1, NOON + 2.1, "unplugged")
    watcher = Watcher(Script(frame(0, 0), frame(2, 1), gap, frame(9, 0)))
    items = list(watcher.run(Event()))
    assert [(type(item), item.t) for item in items] == [
        (Keyframe, 0),
        (Keyframe, 2),
        (Gap, 2.1),
        (Resumed, 9),
        (Keyframe, 9),
    ]
    assert (items[-1].view, items[-1].returned) == (0, True)
    assert (watcher.counts.frames, watcher.counts.kept) == (3, 3)


def test_what_was_seen_before_a_failure_is_not_lost():
    items = Watcher(Script(frame(0, 0), StreamError(Code.UNREACHABLE, "gone"))).run(Event())
    assert next(items).t == 0
    with pytest.raises(StreamError):
        next(items)


def test_a_frame_that_waited_for_the_limit_has_the_time_at_which_it_was_kept():
    source = Script(frame(0, 0), frame(5, 1), *(Still(t) for t in range(6, 70)))
    assert [(each.t, each.wall - NOON) for each in Watcher(source, per_minute=1).run(Event())] == [(0, 0), (60, 60)]
