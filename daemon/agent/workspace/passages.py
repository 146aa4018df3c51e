"""Finds the parts of a workspace's files that bear on some words."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from textwrap import wrap

from sideclaw.daemon.agent.workspace.order import terms
from sideclaw.models.text import Embedder

_CHARACTERS = 400
_SHORTLIST = 24
_NAMED_BONUS = 0.5


@dataclass(frozen=True)
class Passage:
    file: str
    line: int
    text: str

    @property
    def citation(self) -> str:
        return f"[doc:{self.file}]"


def ranked(
    texts: Mapping[str, str], query: str, embedder: Embedder, named: Collection[str] = ()
) -> list[tuple[Passage, float]]:
    """Those that share a word with `query` or lie in a `named` file, best first, each with a score of about 0 to 2."""
    wanted = terms(query)
    shared = {each: wanted & terms(f"{name} {each.text}") for name in texts for each in _passages(name, texts[name])}
    counts = Counter(term for found in shared.values() for term in found)
    weights = {term: math.log(1 + len(shared) / counts.get(term, 1)) for term in wanted}
    scores = {
        each: sum(weights[term] for term in found) / (sum(weights.values()) or 1) + _NAMED_BONUS * (each.file in named)
        for each, found in shared.items()
        if found or each.file in named
    }
    if not (shortlist := sorted(scores, key=lambda each: -scores[each])[:_SHORTLIST]):
        return []
    asked, *vectors = embedder.embed([query, *(each.text for each in shortlist)])
    found = [(each, scores[each] + float(vector @ asked)) for each, vector in zip(shortlist, vectors, strict=True)]
    return sorted(found, key=lambda pair: -pair[1])


def _passages(name: str, text: str) -> Iterator[Passage]:
    """Runs of lines. Each part of a table repeats its header, and each part of a section its heading."""
    lines: list[str] = []
    start, title, is_table = 1, "", name.lower().endswith((".csv", ".tsv"))
    for number, whole in enumerate(text.split("\n"), 1):
        for line in [" ".join(whole.split())] if len(whole) <= _CHARACTERS else wrap(whole, _CHARACTERS):
            is_title = bool(re.match(r"#+ ", line)) or (is_table and not title)
            if lines and (is_title or sum(map(len, lines)) + len(line) > _CHARACTERS):
                yield Passage(name, start, "\n".join(lines))
                lines, start = [title] if title and not is_title else [], number
            title = line if is_title else title
            lines += [line] if line else []
    if lines:
        yield Passage(name, start, "\n".join(lines))
