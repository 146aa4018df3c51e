"""Records where on a page a value stood, and reads the value in that position on a similar page.

Pure.

Few apps give a value an id or a caption. So a value is located by the lines around it, and cut out of its own line by
the tokens on either side.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from sideclaw.daemon.agent.finding import FoundValue, ScreenLine, lines_of
from sideclaw.daemon.skills.intents import Spot
from sideclaw.daemon.skills.layout import enclosing
from sideclaw.daemon.skills.routine import digest
from sideclaw.daemon.skills.templates import fold, names, whole
from sideclaw.daemon.text.words import stems
from sideclaw.edge.devices.screen import Screen

_NEIGHBOURS = 6
_ROW_LINES, _ROW_HEIGHT = 8, 0.2
_NUMBER = r"(?:(?<!\w)[-−+])?\d+(?:[.,:]\d+)*"
_TOKEN = re.compile(rf"{_NUMBER}|[^\W\d]+|\S")


def spot_of(text: str, screen: Screen, item: str, about: str) -> Spot | None:
    """The position of the one-line value `text`.

    If it occurs twice, the one in the item's row wins, and next the one near the words of `about`.
    """
    lines, pattern = lines_of(screen), re.compile(whole(text))
    named = _naming(item, lines)
    found = {
        at: FoundValue(line, match.span()) for at, line in enumerate(lines) if (match := pattern.search(line.text))
    }
    if not (found and text.strip()):
        return None

    def row(at: int) -> int | None:
        return next((each for each in named if _share_a_row(lines[each], lines[at], screen)), None)

    def rank(at: int) -> tuple[bool, int, int]:
        around = stems(" ".join(each.text for each in lines[max(0, at - 1) : at + 1]))
        return row(at) is None, -len({*stems(about)} & {*around}), len(lines[at].text)

    at = min(found, key=rank)
    (start, end), line = found[at].span, lines[at].text
    name = min(named, key=lambda each: abs(each - at), default=None) if row(at) is None else row(at)
    marks = {mark: each for mark, each in _marks(lines).items() if each != at and each not in named}
    nearest = sorted(marks, key=lambda mark: abs(marks[mark] - at))[:_NEIGHBOURS]
    return Spot(
        neighbours={mark: at - marks[mark] for mark in nearest},
        after_item=None if name is None else at - name,
        in_row=row(at) is not None,
        before="".join(map(_mark, _TOKEN.findall(line[:start])[-1:])),
        after="".join(map(_mark, _TOKEN.findall(line[end:])[:1])),
        shape="" if any(map(str.isalpha, text)) else _shape(text),
    )


def read_at(spot: Spot, screen: Screen, item: str, *, is_its_page: bool) -> str | None:
    """The value at `spot`, or None unless exactly one fits.

    Unless the screen is known to be the right page, half of the spot's neighbouring lines must be on it.
    """
    lines, marks = lines_of(screen), _marks(lines_of(screen))
    votes = [(marks[mark] + offset, offset) for mark, offset in spot.neighbours.items() if mark in marks]
    if not is_its_page and 2 * len(votes) < max(len(spot.neighbours), 3):
        return None
    if spot.after_item is not None:
        named = [each for each in _naming(item, lines) if 0 <= each + spot.after_item < len(lines)]
        if spot.in_row:
            votes = []
            named = [each for each in named if _share_a_row(lines[each], lines[each + spot.after_item], screen)]
        if not named:
            return None
        votes += [(each + spot.after_item, spot.after_item) for each in named]
    weights = defaultdict[str, float](float)
    for at, offset in votes:
        # Near neighbours weigh most, because they move with the value, as its caption does.
        if 0 <= at < len(lines) and (text := _cut(spot, lines[at].text)):
            weights[text] += 1 / max(offset**2, 1)
    best, second, *_ = [*sorted(weights.values(), reverse=True), 0, 0]
    is_backed = spot.in_row or best >= 1 or len(votes) > 1
    return max(weights, key=weights.__getitem__) if is_backed and best > 2 * second else None


def _cut(spot: Spot, line: str) -> str | None:
    """Cut the value out of `line`.

    A number is found by its shape and the token on one side. Free text needs the tokens on both sides, since nothing
    else marks its end.
    """
    tokens = list(_TOKEN.finditer(line))
    marks = ["", *(_mark(each[0]) for each in tokens), ""]
    starts, ends = ([at for at, mark in enumerate(marks) if mark == side] for side in (spot.before, spot.after))
    if spot.shape:
        size = len(_TOKEN.findall(spot.shape))
        spans = [(at, at + size) for at in range(len(tokens) - size + 1)]
        spans = [(a, b) for a, b in spans if _shape(line[tokens[a].start() : tokens[b - 1].end()]) == spot.shape]
        sided = [(a, b) for a, b in spans if a in starts and b + 1 in ends]
        # If only one side matches, it must be a real token: the start or end of a line proves too little.
        spans = sided or [(a, b) for a, b in spans if (spot.before and a in starts) or (spot.after and b + 1 in ends)]
    else:
        spans = [(a, b - 1) for a in starts for b in ends if a < b - 1]
    return line[tokens[spans[0][0]].start() : tokens[spans[0][1] - 1].end()] if len(spans) == 1 else None


def _naming(item: str, lines: Sequence[ScreenLine]) -> list[int]:
    """The indexes of the lines that equal the item's name, or else contain it.

    Fields are left out, since a search field shows only what was typed.
    """
    shown = [(at, each.text) for at, each in enumerate(lines) if item and not each.element.editable]
    return [at for at, text in shown if fold(text) == fold(item)] or [at for at, text in shown if names(text, item)]


def _share_a_row(one: ScreenLine, other: ScreenLine, screen: Screen) -> bool:
    holder = enclosing(one.element, other.element, screen)
    if holder is None or holder.box.height > _ROW_HEIGHT * screen.room.height:
        return False
    return sum(screen.is_within(each.element, holder) for each in lines_of(screen)) <= _ROW_LINES


def _marks(lines: Sequence[ScreenLine]) -> dict[str, int]:
    """The index of each line that has words and is unique on the page, by the line's digest."""
    marked = [(_mark(each.text), at) for at, each in enumerate(lines) if any(map(str.isalpha, each.text))]
    counts = Counter(mark for mark, _ in marked)
    return {mark: at for mark, at in marked if counts[mark] == 1}


def _mark(text: str) -> str:
    return digest(_shape(text))


def _shape(text: str) -> str:
    return re.sub(_NUMBER, "0", fold(text))
