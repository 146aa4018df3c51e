"""The way in to every model. Nothing is imported, started or downloaded until it is first used."""

import os

from sideclaw.models.chat import ChatModel
from sideclaw.models.images import Detector, ImageEmbedder
from sideclaw.models.local import (
    LocalDetector,
    LocalEmbedder,
    LocalImageEmbedder,
    LocalModel,
    LocalReader,
    LocalTranscriber,
    Machine,
)
from sideclaw.models.pool import Loaded, Pool
from sideclaw.models.specs import DEFAULT_SPEECH, EMBEDDER, MULTILINGUAL, LocalSpec, Spec
from sideclaw.models.speech import Transcriber
from sideclaw.models.store import Store
from sideclaw.models.text import Embedder, TextReader
from sideclaw.models.turns import Turns

__all__ = ["Loaded", "Runtime"]

_SHARE_OF_RAM = 0.7
_MOST_THREADS = 8
"""Beyond this, small models wait for memory and not for cores."""


class Runtime:
    def __init__(
        self,
        store: Store,
        *,
        memory_mb: int | None = None,
        idle_seconds: float = 120,
        threads: int | None = None,
        speech: str = DEFAULT_SPEECH,
    ) -> None:
        ram_mb = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >> 20
        self._pool = Pool(round(ram_mb * _SHARE_OF_RAM) if memory_mb is None else memory_mb, idle_seconds)
        threads = threads or min(len(os.sched_getaffinity(0)), _MOST_THREADS)
        self._machine = Machine(store, self._pool, Turns(), threads)
        self.embedder: Embedder = LocalEmbedder(self._machine, EMBEDDER, "embed", expected_mb=200)
        """The embedder for English. The vectors in a bank are this one's."""
        self.multilingual: Embedder = LocalEmbedder(self._machine, MULTILINGUAL, "bert", expected_mb=250)
        """The embedder for some fifty languages. Its vectors cannot be compared with `embedder`'s."""
        self.reader: TextReader = LocalReader(self._machine)
        self.images: ImageEmbedder = LocalImageEmbedder(self._machine)
        self.transcriber: Transcriber = LocalTranscriber(self._machine, speech)

    def detector(self, name: str) -> Detector:
        """`name` is a preset, or the path of an ONNX file."""
        return LocalDetector(self._machine, name)

    def chat(self, spec: Spec) -> ChatModel:
        """The chat model for `spec`. Equal local specs share one process."""
        if isinstance(spec, LocalSpec):
            return LocalModel(spec, self._machine)
        from sideclaw.models.remote.endpoint import EndpointModel  # It loads jsonschema and asyncio.

        return EndpointModel(spec)

    def check_memory(self, name: str) -> None:
        """Raise ModelError if there is too little memory for the local model `name`."""
        self._machine.check_memory(name)

    def loaded(self) -> list[Loaded]:
        return self._pool.loaded()

    def close(self) -> None:
        """Stop every worker. Local calls that are under way, or made later, raise CANCELLED."""
        self._pool.close()
