"""Turns a stored picture into what can be searched: its text, detections, tracks and embeddings, and a caption."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

from PIL import Image

from sideclaw.daemon.bank import detections, embeddings, readings, sightings, tracks
from sideclaw.daemon.bank.bank import Bank
from sideclaw.daemon.bank.embeddings import Space
from sideclaw.daemon.bank.readings import IndexedPicture, TextLine
from sideclaw.daemon.bank.retention import StoredPicture
from sideclaw.daemon.bank.sightings import Scope
from sideclaw.daemon.host.errors import WithheldError
from sideclaw.daemon.recall import text_layout, tracking
from sideclaw.daemon.recall.prompts import PROMPTS
from sideclaw.daemon.recall.question import Language, NameLanguage
from sideclaw.daemon.recall.showing import is_of_a_screen, showing
from sideclaw.daemon.recall.subjects import Group, group_of
from sideclaw.daemon.skills.cancellation import reraise_if_cancelled
from sideclaw.models.chat import Caller, ChatModel, Expect, Message
from sideclaw.models.errors import Code, ModelError
from sideclaw.models.images import WHOLE, Detector, ImageEmbedder, area
from sideclaw.models.text import Embedder, TextReader

Step = Callable[[IndexedPicture, Caller], None]

_CAPTION_TOKENS = 64
_CROPS = 3
"""How many of a picture's detections get an embedding of their own. Each costs as much as the whole picture's."""
_INDEXED_ON_DEMAND = 12
"""How many of the latest pictures a question indexes itself, if the indexer has not reached them yet."""


@dataclass(frozen=True)
class Index:
    """The indexing steps, and the models that they use. A step does nothing for a picture that has had it already.

    Each step raises OSError for a picture that is gone or broken, and ModelError when its model fails.
    """

    bank: Bank
    frames: Path
    reader: TextReader
    detector: Detector
    images: ImageEmbedder
    vision: ChatModel
    embedder: Embedder
    """Embeds the text and the caption of a picture."""
    multilingual: Embedder
    """Embeds utterances."""
    language: Language
    naming: NameLanguage
    discard: Callable[[StoredPicture], None]
    mask: Callable[[str], str] = str
    """Hides secrets."""
    shows_secret: Callable[[list[str]], bool] = lambda lines: False
    """Says whether a picture's lines of text contain a secret. Such a picture is discarded."""

    @property
    def steps(self) -> Mapping[str, Step]:
        """What every picture gets, in order. Its text comes first, since that may show a secret."""
        return {
            "text": self.read,
            "embeddings": self.embed,
            "detections": self.detect,
            "tracks": self.track,
        }

    def reading(self, picture_id: int) -> IndexedPicture | None:
        return readings.get(self.bank, [picture_id]).get(picture_id)

    def picture(self, reading: IndexedPicture) -> bytes:
        return (self.frames / reading.path).read_bytes()

    def picture_of(self, picture_id: int | None) -> bytes:
        """The bytes of a picture. Raises OSError if it is gone."""
        if not (reading := self.reading(picture_id or 0)):
            raise FileNotFoundError
        return self.picture(reading)

    def has(self, reading: IndexedPicture) -> bool:
        return (self.frames / reading.path).is_file()

    def lines_in(self, picture: bytes, caller: Caller) -> list[TextLine]:
        size = Image.open(BytesIO(picture)).size
        return [
            TextLine(line.text, *(1000 * edge // side for edge, side in zip(line.box, size * 2, strict=True)))
            for line in self.reader.read(picture, caller)
        ]

    def read(self, reading: IndexedPicture, caller: Caller) -> None:
        if reading.lines is not None:
            return
        lines = self.lines_in(self.picture(reading), caller)
        if self.shows_secret([line.text for line in lines]):
            self.discard(StoredPicture(reading.picture_id, reading.path, 0))
        else:
            readings.store(self.bank, reading.picture_id, lines=lines)

    def embed(self, reading: IndexedPicture, caller: Caller) -> None:
        if not reading.embedded:
            (vector,) = self.images.embed(self.picture(reading), [WHOLE], caller)
            self._embed_words(reading)
            embeddings.store(self.bank, Space.IMAGE, reading.picture_id, vector)

    def detect(self, reading: IndexedPicture, caller: Caller) -> None:
        """Run the detector. Screens are skipped, because the people in a photo on a phone are not visitors."""
        if not reading.detected:
            is_screen = is_of_a_screen(self.bank, reading.picture_id)
            found = [] if is_screen else self.detector.detect(self.picture(reading), caller)
            detections.store(self.bank, reading.picture_id, found)

    def track(self, reading: IndexedPicture, caller: Caller) -> None:
        if not reading.detected or not (keyframes := tracks.untracked(self.bank, reading.picture_id)):
            return
        found = detections.of_pictures(self.bank, [reading.picture_id])[reading.picture_id]
        found.sort(key=lambda each: (group_of(each.label) is Group.THING, -area(each.box)))
        if bare := [each for each in found[:_CROPS] if not each.packed]:
            vectors = self.images.embed(self.picture(reading), [each.box for each in bare], caller)
            detections.add_vectors(self.bank, reading.picture_id, {e.id: v for e, v in zip(bare, vectors, strict=True)})
        for keyframe in keyframes:
            tracking.follow(self.bank, keyframe)

    def describe(self, reading: IndexedPicture, caller: Caller) -> None:
        if reading.caption is not None:
            return
        asking = Message("user", PROMPTS["caption"], (self.picture(reading),))
        caller = showing(self.bank, caller, sightings.of_pictures(self.bank, Scope(), [reading.picture_id]))
        try:
            reply = self.vision.complete([asking], caller, max_tokens=_CAPTION_TOKENS, expect=Expect.START)
            # The words of an unfinished sentence still serve a search.
            caption = f"{reply.text}…" if reply.cut else reply.text
        except WithheldError:
            caption = ""  # It can still be found by the rest.
        if self.shows_secret([caption]):
            self.discard(StoredPicture(reading.picture_id, reading.path, 0))
        else:
            readings.store(self.bank, reading.picture_id, caption=" ".join(caption.split()))
            self._embed_words(self.reading(reading.picture_id) or reading)

    def catch_up(self, scope: Scope, caller: Caller) -> None:
        """Index the latest pictures in `scope` now. Failures are left for the indexer to report."""
        failed = set[str]()
        for picture in dict.fromkeys(
            each.picture_id for each in sightings.latest(self.bank, scope, _INDEXED_ON_DEMAND)
        ):
            for part, step in self.steps.items():
                try:
                    with suppress(OSError):
                        if part not in failed and (reading := self.reading(picture)):
                            step(reading, caller)
                except ModelError as error:
                    reraise_if_cancelled(error)
                    failed |= set() if error.code is Code.BAD_INPUT else {part}
            if not failed:
                readings.mark_done(self.bank, picture)

    def _embed_words(self, reading: IndexedPicture) -> None:
        if words := f"{reading.caption or ''}\n{text_layout.joined(text_layout.legible(reading.lines))}".strip():
            embeddings.store(self.bank, Space.TEXT, reading.picture_id, self.embedder.embed([words])[0])
