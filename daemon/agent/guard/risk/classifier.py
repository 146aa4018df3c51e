"""A small classifier of texts: one hidden layer over an embedding, plus a linear model over hashed n-grams.

The embedding carries meaning to wordings and languages that training never saw. The n-grams tell apart what an
embedding blurs, such as "Call" and "Calls". `scripts/train/risk` fits the weights through this same code.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from zlib import crc32

from sideclaw.daemon.text.words import HANGUL, UNSPACED
from sideclaw.models.arrays import Floats, Hashes, np

MAX_CHARACTERS = 240
"""How much of one text is read."""
MAX_GRAMS = 96
# `\w` leaves out the vowel signs of Indic scripts, which would cut their words to pieces.
_TOKEN = re.compile(rf"[{UNSPACED}{HANGUL}]|(?:[^\W{UNSPACED}{HANGUL}]|[\u0900-\u0dff])+|\S")
# Arabic vowel marks and the Devanagari nukta, in which writers and OCR vary.
_OPTIONAL = re.compile("[\u064b-\u065f\u0670\u0640\u093c]")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|(?<=[A-Za-z])(?=\d)|[_.\-/:$]+")


@dataclass(frozen=True)
class Network:
    classes: tuple[str, ...]
    """The first is what a text is when it is none of the others. Its logit is always 0."""
    hidden: Floats
    hidden_bias: Floats
    output: Floats
    output_bias: Floats
    grams: Floats
    """A row of logits for each hash. Row 0 is padding."""

    def activations(self, inputs: Floats) -> Floats:
        return np.maximum(inputs @ self.hidden + self.hidden_bias, 0)

    def logits(self, activations: Floats, hashes: Hashes) -> Floats:
        logits: Floats = activations @ self.output + self.output_bias + self.grams[hashes].sum(axis=1) * scale(hashes)
        return logits


def chances(logits: Floats) -> Floats:
    """The softmax of each row, with the first class put in front."""
    full = np.pad(logits, ((0, 0), (1, 0)))
    odds = np.exp(full - full.max(axis=1, keepdims=True))
    shares: Floats = odds / odds.sum(axis=1, keepdims=True)
    return shares


def scale(hashes: Hashes) -> Floats:
    """The factor that keeps a long text's n-grams from outvoting its embedding."""
    counts = np.maximum((hashes > 0).sum(axis=1, keepdims=True), 1)
    return np.asarray(counts**-0.5, np.float32)


def plain(text: str) -> str:
    """`text` without what has no bearing on its sense: case, spacing, invisible marks and the values of digits."""
    folded = unicodedata.normalize("NFKC", text[: 4 * MAX_CHARACTERS]).replace("İ", "i").replace("’", "'").lower()
    shown = "".join(each for each in " ".join(folded.split()) if unicodedata.category(each)[0] != "C")
    return re.sub(r"\d", "5", _OPTIONAL.sub("", shown)).strip()[:MAX_CHARACTERS]


def spell_out(name: str) -> str:
    """A programmer's name, such as `btnSendSMS`, as words."""
    return _HUMP.sub(" ", name[:MAX_CHARACTERS]).strip()


def hashed(texts: Sequence[str], buckets: int) -> Hashes:
    """The words, pairs of words and 4-grams of letters of each plain text, as rows padded with 0."""
    rows = np.zeros((len(texts), MAX_GRAMS), np.int32)
    for row, text in zip(rows, texts, strict=True):
        # Lower case cannot know that a Turkish I has no dot.
        words = _TOKEN.findall(text.replace("ı", "i"))
        pairs = (f"{one} {other}" for one, other in pairwise(["^", *words, "$"]))
        pieces = (f"<{word}>"[start : start + 4] for word in words if len(word) > 2 for start in range(len(word) - 1))
        grams = list(dict.fromkeys([*words, *pairs, *pieces]))[:MAX_GRAMS]
        row[: len(grams)] = [1 + crc32(gram.encode()) % (buckets - 1) for gram in grams]
    return rows
