import time
from threading import Event, Thread

import pytest

from sideclaw.edge.streams.main_stream import MainStream
from sideclaw.edge.streams.source import Frame
from support.cameras import RtspCamera, eventually, grey_frame, grey_of, write_greys


def test_the_main_stream_gives_the_full_picture_of_an_earlier_moment(tmp_path):
    write_greys(tmp_path / "main.mp4", [50] * 25 + [200] * 200, size=(320, 240))
    stop = Event()

    def at(wall):
        return main.frame_like(Frame(7.0, grey_frame(0), wall=wall))

    with RtspCamera(tmp_path) as server:
        main = MainStream(server.url("main"))
        assert at(time.time()) is None
        Thread(target=main.run, args=(stop,), daemon=True).start()
        early = eventually(lambda: at(time.time()))
        eventually(lambda: (now := at(time.time())) and grey_of(now.picture) > 190)
        again = at(early.wall)
        assert (again.t, again.picture.width) == (7.0, 320)
        assert grey_of(again.picture) == pytest.approx(50, abs=3)
        assert at(early.wall - 60) is None
    assert "127.0.0.1" in eventually(lambda: main.problem)
    stop.set()
