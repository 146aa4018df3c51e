"""Turns a stored picture into what can be searched: its text, a caption, and an embedding of both."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files
from io import BytesIO
from pathlib import Path

from PIL import Image

from sideclaw.daemon.bank import embeddings, readings, retention, sightings
from sideclaw.daemon.bank.bank import Bank
from sideclaw.daemon.bank.readings import Reading, TextLine
from sideclaw.daemon.bank.sightings import Scope
from sideclaw.daemon.host.errors import WithheldError
from sideclaw.daemon.recall import layout
from sideclaw.daemon.recall.showing import showing
from sideclaw.models.chat import Caller, ChatModel, Expect, Message
from sideclaw.models.text import Embedder, Reader

_CAPTION_TOKENS = 64


@dataclass(frozen=True)
class Index:
    """Each step raises OSError for a picture that is gone or broken, and ModelError when its model fails."""

    bank: Bank
    frames: Path
    reader: Reader
    vision: ChatModel
    embedder: Embedder
    mask: Callable[[str], str] = str
    """Hides secrets."""
    shows_secret: Callable[[list[str]], bool] = lambda lines: False
    """A picture whose lines of text it is true of is not kept."""

    def picture(self, reading: Reading) -> bytes:
        return (self.frames / reading.path).read_bytes()

    def has(self, reading: Reading) -> bool:
        return (self.frames / reading.path).is_file()

    def read(self, reading: Reading, caller: Caller) -> None:
        picture = self.picture(reading)
        size = Image.open(BytesIO(picture)).size
        lines = [
            TextLine(line.text, *(1000 * edge // side for edge, side in zip(line.box, size * 2, strict=True)))
            for line in self.reader.read(picture, caller)
        ]
        if self.shows_secret([line.text for line in lines]):
            self._discard(reading)
        else:
            readings.store(self.bank, reading.picture_id, lines=lines)

    def describe(self, reading: Reading, caller: Caller) -> None:
        prompt = files(__package__).joinpath("caption.txt").read_text("utf-8").strip()
        asking = Message("user", prompt, (self.picture(reading),))
        caller = showing(self.bank, caller, sightings.of_pictures(self.bank, Scope(), [reading.picture_id]))
        try:
            reply = self.vision.complete([asking], caller, max_tokens=_CAPTION_TOKENS, expect=Expect.START)
            # The words of an unfinished sentence still serve a search.
            caption = f"{reply.text}…" if reply.cut else reply.text
        except WithheldError:
            caption = ""  # It can still be found by its text.
        if self.shows_secret([caption]):
            self._discard(reading)
        else:
            readings.store(self.bank, reading.picture_id, caption=" ".join(caption.split()))

    def embed(self, reading: Reading, caller: Caller) -> None:
        if words := f"{reading.caption or ''}\n{layout.joined(layout.legible(reading.lines))}".strip():
            embeddings.store(self.bank, reading.picture_id, self.embedder.embed([words])[0])

    def _discard(self, reading: Reading) -> None:
        (self.frames / reading.path).unlink(missing_ok=True)
        retention.delete_pictures(self.bank, [retention.Picture(reading.picture_id, reading.path, 0)])
