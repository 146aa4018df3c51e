"""The protocol of the speech model, which is not counted as a call."""

from dataclasses import dataclass
from typing import Protocol

from sideclaw.models.arrays import Floats
from sideclaw.models.chat import Caller

Samples = Floats
"""Mono, at `RATE`, from -1 to 1."""

RATE = 16_000
FRAME = 512
"""Samples for which voice activity is judged at a time."""
LONGEST_SPEECH = 30
"""Seconds that Whisper takes in at once."""


@dataclass(frozen=True)
class Utterance:
    """About a sentence. Its times are seconds from the start of the sound that was given."""

    start: float
    end: float
    text: str
    language: str
    """Whisper's code for it, which is ISO 639-1 for nearly all."""
    confidence: float
    """The geometric mean of its tokens' probabilities."""


@dataclass(frozen=True)
class VoiceActivity:
    voiced: tuple[float, ...]
    """For each frame, the probability that somebody speaks in it."""
    state: bytes
    """The model's state, to be passed back with the samples that follow."""


class Transcriber(Protocol):
    """Safe from any thread."""

    def transcribe(self, samples: Samples, caller: Caller) -> list[Utterance]:
        """What is said in a sound of any length, in order. Silence, noise and music give none."""

    def activity(self, samples: Samples, state: bytes, caller: Caller) -> VoiceActivity:
        """The first stage of `transcribe`, for a stream: whole frames at a time, with an empty `state` at first."""

    def words(self, speech: Samples, caller: Caller, language: str | None = None) -> list[Utterance]:
        """The second stage, for a stretch that a `Segmenter` cut. `language` is expected, and may be overruled."""
