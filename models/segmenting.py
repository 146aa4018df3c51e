"""Cuts a stream of sound into stretches of speech, at its pauses."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from sideclaw.models.arrays import np
from sideclaw.models.speech import FRAME, LONGEST_SPEECH, RATE, Samples, Utterance, VoiceActivity

_PER_SECOND = RATE / FRAME
_BEGINS, _ENDS = 0.5, 0.35
"""Silero's own thresholds."""
_SHORTEST = round(0.25 * _PER_SECOND)
_MARGIN = round(0.3 * _PER_SECOND)
"""Frames kept on each side, since a word's soft start and end are not judged to be voiced."""
_LONGEST = int((LONGEST_SPEECH - 2) * _PER_SECOND)
_PAUSE_FRAMES = 6
"""A stretch that must be cut is cut in the middle of its least voiced run of so many frames."""
_ASTRAY = 0.5
"""Seconds by which Whisper's times may reach into the next voice."""
_BLOCK = 512 * FRAME


@dataclass(frozen=True, eq=False)
class SpeechSegment:
    start: float
    """Seconds from the start of the stream."""
    samples: Samples
    voiced: tuple[float, ...]
    """For each frame, the probability that somebody speaks in it."""

    @property
    def end(self) -> float:
        return self.start + len(self.samples) / RATE

    def placed(self, said: Utterance) -> Utterance:
        """`said` with its times in the stream, and without the silence around it, which Whisper often counts in."""
        edges = np.flatnonzero(np.diff([0, *(each >= _ENDS for each in self.voiced), 0])) / _PER_SECOND
        own = [
            (max(first, said.start), min(last, said.end))
            for first, last in edges.reshape(-1, 2).tolist()
            if min(last, said.end) - max(first, said.start) >= min((last - first) / 2, _ASTRAY)
        ] or [(said.start, said.end)]
        return replace(said, start=self.start + own[0][0], end=self.start + own[-1][1])


class Segmenter:
    """Cuts one stream. It holds at most one stretch, however long the stream is, and is for one thread only."""

    def __init__(self, activity: Callable[[Samples, bytes], VoiceActivity], pause: float = 1.5) -> None:
        """A stretch ends after `pause` seconds without a voice."""
        self._activity, self._pause = activity, max(round(pause * _PER_SECOND), _MARGIN)
        self._state = b""
        self._rest: Samples = np.zeros(0, np.float32)
        self._frames: list[Samples] = []
        self._voiced: list[float] = []
        self._first = 0
        """The number of `_frames[0]` in the stream."""
        self._quiet: int | None = None
        """Frames since the last voiced one; None between stretches."""

    @property
    def settled(self) -> float:
        """Seconds from the start of the stream that are done with: no later stretch begins before them."""
        return self._first / _PER_SECOND

    def feed(self, samples: Samples) -> list[SpeechSegment]:
        """The stretches that these samples complete."""
        joined, found = np.concatenate([self._rest, samples], dtype=np.float32), list[SpeechSegment]()
        whole = len(joined) - len(joined) % FRAME
        for start in range(0, whole, _BLOCK):
            block = joined[start : min(start + _BLOCK, whole)]
            activity = self._activity(block, self._state)
            self._state = activity.state
            for frame, voiced in zip(block.reshape(-1, FRAME), activity.voiced, strict=True):
                found += self._take(frame, voiced)
        self._rest = joined[whole:].copy()
        return found

    def flush(self) -> list[SpeechSegment]:
        """End the stream, and return the stretches that are left."""
        found = self.feed(np.zeros(-len(self._rest) % FRAME, np.float32))
        return found if self._quiet is None else found + self._end(self._quiet)

    def _take(self, frame: Samples, voiced: float) -> list[SpeechSegment]:
        self._frames.append(frame)
        self._voiced.append(voiced)
        if voiced >= (_ENDS if self._quiet == 0 else _BEGINS):
            self._quiet = 0
        elif self._quiet is None:
            self._drop(len(self._frames) - _MARGIN)
            return []
        else:
            self._quiet += 1
        if self._quiet >= self._pause or (self._quiet >= _MARGIN and len(self._frames) >= _LONGEST):
            return self._end(self._quiet)
        if len(self._frames) < _LONGEST:
            return []
        runs = np.convolve(self._voiced[_LONGEST // 2 :], np.ones(_PAUSE_FRAMES), "valid")
        return self._cut(_LONGEST // 2 + int(runs.argmin()) + _PAUSE_FRAMES // 2)

    def _end(self, quiet: int) -> list[SpeechSegment]:
        self._quiet = None
        return self._cut(len(self._frames) - max(quiet - _MARGIN, 0))

    def _cut(self, frames: int) -> list[SpeechSegment]:
        voiced = tuple(self._voiced[:frames])
        is_speech = sum(each >= _BEGINS for each in voiced) >= _SHORTEST
        found = [SpeechSegment(self.settled, np.concatenate(self._frames[:frames]), voiced)] if is_speech else []
        self._drop(frames)
        return found

    def _drop(self, frames: int) -> None:
        if frames > 0:
            del self._frames[:frames], self._voiced[:frames]
            self._first += frames
