"""Judges whether a request asks for the newest of something, in any language of the multilingual embedder.

The request is read in short phrases, since in a whole sentence the other words drown the one that matters. So "the last
name" passes too. That is the safe side: a wrong yes makes a routine stop when its row has moved, and a wrong no lets it
open an old row.
"""

import re

from sideclaw.daemon.text.words import BY_CHARACTER, QUOTED
from sideclaw.models.arrays import np
from sideclaw.models.text import Embedder

_EXAMPLES = ("latest", "the latest", "newest", "the newest", "most recent", "the most recent", "last", "the last")
_NEAR_MISSES = ("new", "a new", "oldest", "last name", "news", "later", "nearest", "first", "next")
_NEAR = 0.85
"""The least cosine of a phrase with an example. The example must also be nearer than every near miss."""
_PHRASE_WORDS, _MAX_WORDS = 3, 60
_WORD = re.compile(rf"[{BY_CHARACTER}]{{1,2}}|[^\s{BY_CHARACTER}]+")
"""In a script without spaces, a word is about two characters."""


def asks_for_newest(request: str, embedder: Embedder) -> bool:
    # What is in quotes is a title or a message, and says nothing of which row is meant.
    phrases = _phrases(QUOTED.sub(" ", request).lower())
    if not phrases:
        return False
    cosines = np.einsum("ij,kj->ik", embedder.embed(phrases), embedder.embed([*_EXAMPLES, *_NEAR_MISSES]))
    return bool(np.any((cosines.argmax(axis=1) < len(_EXAMPLES)) & (cosines.max(axis=1) >= _NEAR)))


def _phrases(text: str) -> list[str]:
    words = list(_WORD.finditer(text))[:_MAX_WORDS]
    runs = (text[first.start() : last.end()] for n, first in enumerate(words) for last in words[n : n + _PHRASE_WORDS])
    return list(dict.fromkeys(filter(None, (each.strip(".,;:!?()") for each in runs))))
