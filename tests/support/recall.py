"""Banks of keyframes whose text and captions are given, for tests of what is done with them."""

from io import BytesIO

from PIL import Image

from sideclaw.daemon.bank import keyframes, readings, sources
from sideclaw.daemon.bank.readings import Indexed, TextLine


def line(text, top, left=50):
    """`left=None` centres it."""
    width = 20 * len(text)
    left = 500 - width // 2 if left is None else left
    return TextLine(text, left, top, left + width, top + 24)


def page(*texts):
    return [line(text, 100 + 80 * row) for row, text in enumerate(texts)]


def jpeg(picture):
    Image.fromarray(picture).save(data := BytesIO(), "JPEG")
    return data.getvalue()


class Recording:
    """A source in `index`'s bank, with a keyframe a second. With `began`, a Unix time, it is live."""

    def __init__(self, index, name="clip", began=None):
        self.index, self.began, self.t = index, began, 0
        self.id = sources.add(index.bank, name, "push" if began else "file", name, live=bool(began))
        sources.set_state(index.bank, self.id, sources.State.ENDED)
        index.frames.mkdir(exist_ok=True)

    def store(self, content=None, app=None, wall=None):
        """A picture that waits to be indexed. Without `content`, its bytes name its time."""
        path = f"{self.id}-{self.t}.jpg"
        (self.index.frames / path).write_bytes(content or b"\xff\xd8\xff%d" % self.t)
        row = keyframes.KeyframeRow(self.id, self.t, wall or (self.began and self.began + self.t), app, 1, 0)
        self.t += 1
        return keyframes.add(self.index.bank, row, path, 1)

    def show(self, caption, lines=(), **more):
        """A picture that is indexed already."""
        bank = self.index.bank
        with bank.write():
            picture = self.store(**more)
            readings.store(bank, picture, lines=lines, caption=caption)
            readings.mark(bank, picture, Indexed.DONE)
        self.index.embed(readings.get(bank, [picture])[picture], None)
        return picture
