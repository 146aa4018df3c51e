"""The models that run on this machine, as their callers see them. The work is done in `workers`."""

import logging
import time
from collections import OrderedDict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Literal

from sideclaw.models.arrays import np
from sideclaw.models.chat import Abilities, Caller, Choice, Expect, Message, Priority, Reply
from sideclaw.models.errors import Code, ModelError
from sideclaw.models.images import Box, Detection
from sideclaw.models.jobs import (
    Choose,
    Complete,
    Detect,
    Embed,
    EmbedParts,
    FindVoices,
    Job,
    JobProgress,
    ListLabels,
    ReadText,
    Result,
    Setup,
    Transcribe,
    cancelled,
)
from sideclaw.models.lettering import lettered
from sideclaw.models.pool import Pool
from sideclaw.models.presets import PRESETS, PROJECTOR
from sideclaw.models.segmenting import Segmenter
from sideclaw.models.specs import IMAGE_EMBEDDER, VOICE_ACTIVITY, LocalSpec
from sideclaw.models.speech import FRAME, LONGEST_SPEECH, RATE, Samples, Utterance, VoiceActivity
from sideclaw.models.store import Store
from sideclaw.models.text import OcrLine, Vectors
from sideclaw.models.turns import Turns

log = logging.getLogger(__name__)

CONTEXT = 4096
"""Tokens. Each costs the default text model 0.07 MB, whether it is used or not."""
_TEXT_DIMENSIONS, _IMAGE_DIMENSIONS = 384, 768
_REPORT_SECONDS = 5.0


@dataclass(frozen=True)
class Machine:
    """What the local models share."""

    store: Store
    pool: Pool
    turns: Turns
    threads: int

    def check_memory(self, name: str) -> None:
        """Refuses a preset that would have the machine swap, or the kernel kill it, after a long download."""
        if (preset := PRESETS.get(name)) and preset.needs_mb > self.pool.memory_mb:
            raise ModelError(
                Code.NO_MODEL,
                f"There is too little memory for {name}: it needs about {preset.needs_mb} MB, and models may use "
                f"{self.pool.memory_mb} MB here. Choose a smaller one from `sideclaw models list`, run it on a server, "
                "or raise `memory_mb` under [models] if the machine has that to spare.",
            )

    def fetch(self, name: str, caller: Caller) -> tuple[Path, ...]:
        """The model's files, pulled first if need be."""
        self.check_memory(name)
        stage, told = "", 0.0

        def report(progress: JobProgress) -> None:
            nonlocal stage, told
            if progress.what != stage or time.monotonic() - told > _REPORT_SECONDS:
                stage, told = progress.what, time.monotonic()
                share = (
                    f" ({progress.done / progress.total:.0%} of {progress.total >> 20} MB)" if progress.total else ""
                )
                caller.report(f"First use of {name}: {stage}{share}")

        def check() -> None:
            self.pool.check_open()
            if caller.cancel.is_set():
                raise cancelled()

        while (files := self.store.files(name)) is None:
            log.info("Pulling %s", name)
            self.store.pull(name, report, check)
        return files

    def infer(
        self, setup: Setup, expected_mb: int, job: Job[Result], caller: Caller, also: Callable[[], None] = lambda: None
    ) -> Result:
        """Run `job` in the caller's turn. `also` is the check of another turn that the caller holds."""

        def work(check: Callable[[], None]) -> Result:
            def both() -> None:
                also()
                check()

            with self.pool.borrow(setup, expected_mb) as child:
                return child.call(job, both, background=caller.priority is Priority.INDEXING)

        return self.turns.run(caller, work)


class LocalModel:
    """A ChatModel on llama.cpp."""

    def __init__(self, spec: LocalSpec, machine: Machine) -> None:
        self._spec = spec
        self._machine = machine

    @property
    def name(self) -> str:
        return Path(self._spec.model).name

    @property
    def abilities(self) -> Abilities:
        preset = PRESETS.get(self._spec.model)
        vision = self._spec.mmproj is not None or (preset is not None and PROJECTOR in preset.files)
        return Abilities(local=True, vision=vision, context=CONTEXT)

    def complete(
        self,
        messages: Sequence[Message],
        caller: Caller,
        *,
        max_tokens: int = 128,
        schema: Mapping[str, object] | None = None,
        expect: Expect = Expect.WHOLE,
        grammar: str | None = None,
    ) -> Reply:
        job = Complete(tuple(messages), max_tokens, None if schema is None else dict(schema), expect, grammar)
        return self._infer(job, messages, caller)

    def choose(self, messages: Sequence[Message], options: Sequence[str], caller: Caller) -> Choice:
        asked, letters = lettered(messages, options)
        # A small model copies an option far better than it names its letter, once examples have shown it how.
        job = Choose(tuple(messages), options) if any(each.fixed for each in messages) else Choose(asked, letters)
        return self._infer(job, messages, caller)

    def _infer(self, job: Job[Result], messages: Sequence[Message], caller: Caller) -> Result:
        if not messages:
            raise ModelError(Code.BAD_INPUT, "There is nothing to answer. Give at least one message.")
        if not self.abilities.vision and any(message.images for message in messages):
            raise ModelError(Code.MODEL_REFUSED, f"{self.name} cannot see. Choose a vision model, or give its mmproj.")
        files = self._machine.fetch(self._spec.model, caller)
        if self._spec.mmproj is not None:
            files = files[0], self._machine.fetch(self._spec.mmproj, caller)[-1]
        # The KV cache and scratch space take most of a small model's size again, and do not grow with a larger one's.
        weights_mb = sum(file.stat().st_size for file in files) >> 20
        expected_mb = weights_mb + min(round(0.8 * weights_mb), 500) + 100
        prefixes = self._machine.store.prefixes(self._spec.model)
        setup = Setup("llama", self.name, files, self._machine.threads, CONTEXT, prefixes)
        return self._machine.infer(setup, expected_mb, job, caller)


class LocalReader:
    """OCR. Only indexing waits its turn with the language models, since a notice needs a picture's text at once."""

    _EXPECTED_MB = 300

    def __init__(self, machine: Machine) -> None:
        self._machine, self._shared = replace(machine, turns=Turns()), machine.turns

    def read(self, image: bytes, caller: Caller) -> list[OcrLine]:
        setup = Setup("ocr", "ocr", threads=self._machine.threads)
        infer = partial(self._machine.infer, setup, self._EXPECTED_MB, ReadText(image), caller)
        return self._shared.run(caller, infer) if caller.priority is Priority.INDEXING else infer()


class LocalDetector:
    """The detector. Like the image embedder it does not wait for other models: keyframes must keep up during a run."""

    _EXPECTED_MB = 450

    def __init__(self, machine: Machine, name: str) -> None:
        """`name` is a preset, or the path of an ONNX file."""
        self._machine, self._name = replace(machine, turns=Turns()), name

    def labels(self, caller: Caller) -> list[str]:
        return self._infer(ListLabels(), caller)

    def detect(self, image: bytes, caller: Caller) -> list[Detection]:
        return self._infer(Detect(image), caller)

    def _infer(self, job: Job[Result], caller: Caller) -> Result:
        files = self._machine.fetch(self._name, caller) if self._name in PRESETS else (Path(self._name),)
        setup = Setup("detect", Path(self._name).name, files, self._machine.threads)
        return self._machine.infer(setup, self._EXPECTED_MB, job, caller)


class LocalImageEmbedder:
    _EXPECTED_MB = 250

    def __init__(self, machine: Machine) -> None:
        self._machine = replace(machine, turns=Turns())
        self.texts = LocalEmbedder(machine, IMAGE_EMBEDDER, "siglip_text", self._EXPECTED_MB, _IMAGE_DIMENSIONS)

    def embed(self, image: bytes, boxes: Sequence[Box], caller: Caller) -> Vectors:
        machine = self._machine
        setup = Setup("siglip_image", IMAGE_EMBEDDER, machine.fetch(IMAGE_EMBEDDER, caller), machine.threads)
        rows = machine.infer(setup, self._EXPECTED_MB, EmbedParts(image, tuple(boxes)), caller)
        return np.frombuffer(bytearray().join(rows), np.float32).reshape(len(boxes), _IMAGE_DIMENSIONS)


class LocalTranscriber:
    """Speech to text. Neither stage waits for other models. While nobody speaks, only voice activity is loaded."""

    _VAD_MB, _BESIDE_THE_FILES_MB = 70, 250

    def __init__(self, machine: Machine, preset: str) -> None:
        self._listening, self._machine = (replace(machine, turns=Turns()) for _ in range(2))
        self._preset = preset

    def transcribe(self, samples: Samples, caller: Caller) -> list[Utterance]:
        segmenter, found = Segmenter(lambda block, state: self.activity(block, state, caller)), list[Utterance]()
        for speech in (*segmenter.feed(samples), *segmenter.flush()):
            found += map(speech.placed, self.words(speech.samples, caller, found[-1].language if found else None))
        return found

    def activity(self, samples: Samples, state: bytes, caller: Caller) -> VoiceActivity:
        if not len(samples) or len(samples) % FRAME:
            raise ModelError(Code.BAD_INPUT, f"Voice activity is found in whole frames. Give {FRAME} samples each.")
        setup = Setup("vad", VOICE_ACTIVITY, self._listening.fetch(VOICE_ACTIVITY, caller))
        return self._listening.infer(setup, self._VAD_MB, FindVoices(_packed(samples), state), caller)

    def words(self, speech: Samples, caller: Caller, language: str | None = None) -> list[Utterance]:
        if len(speech) > LONGEST_SPEECH * RATE:
            raise ModelError(Code.BAD_INPUT, f"The speech is over {LONGEST_SPEECH} seconds long. Cut it at a pause.")
        files = self._machine.fetch(self._preset, caller)
        expected_mb = (sum(file.stat().st_size for file in files) >> 20) + self._BESIDE_THE_FILES_MB
        setup = Setup("whisper", self._preset, files, self._machine.threads)
        return self._machine.infer(setup, expected_mb, Transcribe(_packed(speech), language), caller)


def _packed(samples: Samples) -> bytes:
    return np.nan_to_num(np.asarray(samples, np.float32)).clip(-1, 1).tobytes()


class LocalEmbedder:
    """A text embedder. It does not wait for other models: it takes milliseconds, and each step of a run needs it."""

    _CACHED_PHRASES = 4096
    _BATCH = 16
    _CHARACTERS = 2000
    """More than fills the 256 tokens that a model reads at most."""

    def __init__(
        self,
        machine: Machine,
        preset: str,
        worker: Literal["bert", "embed", "siglip_text"],
        expected_mb: int,
        dimensions: int = _TEXT_DIMENSIONS,
    ) -> None:
        self._dimensions = dimensions
        self._machine = machine
        self._preset = preset
        self._worker = worker
        self._expected_mb = expected_mb
        self._cache: OrderedDict[str, bytes] = OrderedDict()
        self._turns = Turns()
        self._cache_lock = Lock()

    def embed(self, texts: Sequence[str]) -> Vectors:
        phrases = [text[: self._CHARACTERS] for text in texts]
        with self._cache_lock:
            rows = {phrase: self._cache[phrase] for phrase in phrases if phrase in self._cache}
        # Sorted, so that little of a batch is padding. Other callers get in between the batches of a long list.
        missing = sorted(set(phrases) - rows.keys(), key=lambda phrase: (len(phrase), phrase))
        for start in range(0, len(missing), self._BATCH):
            batch = tuple(missing[start : start + self._BATCH])
            rows.update(zip(batch, self._compute(batch), strict=True))
        self._remember(rows)
        joined = bytearray().join(rows[phrase] for phrase in phrases)
        return np.frombuffer(joined, np.float32).reshape(len(phrases), self._dimensions)

    def _compute(self, batch: tuple[str, ...]) -> list[bytes]:
        caller = Caller()
        setup = Setup(self._worker, self._preset, self._machine.fetch(self._preset, caller))

        def work(check: Callable[[], None]) -> list[bytes]:
            with self._machine.pool.borrow(setup, self._expected_mb) as child:
                return child.call(Embed(batch), check)

        return self._turns.run(caller, work)

    def _remember(self, rows: Mapping[str, bytes]) -> None:
        with self._cache_lock:
            for phrase, row in rows.items():
                self._cache[phrase] = row
                self._cache.move_to_end(phrase)
            while len(self._cache) > self._CACHED_PHRASES:
                self._cache.popitem(last=False)
