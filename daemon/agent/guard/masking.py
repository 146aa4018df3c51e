"""Finds secrets in text, however a field has laid them out. Pure, and linear in the text.

Texts are compared by their letters and digits alone, without case or accents. The fewer of those a secret has, the
more ordinary text would match it by chance, and each such mask would tell a reader what the secret is. So the shorter
the secret, the more exactly it must stand there.
"""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, cached_property
from itertools import accumulate, groupby

TRACE = re.compile(r"\{\{like secret:([\w.-]+)\}\}")
"""Stands for part of a secret, or for another spelling of it. Unlike a placeholder, it can never be typed."""

_MASKED = re.compile(r"\{\{(?:like )?secret:[\w.-]+\}\}")
_DISTINCTIVE, _CODE, _PHRASE = 8, 6, 12
"""The lengths from which a match is no accident: for any secret, for a code with a digit, for part of a phrase."""
_NUMBER_BEFORE, _NUMBER_AFTER = re.compile(r"(\d[-.,:/]|\d{3} |\d\) )\Z"), re.compile(r"[-.,:/]\d| \d{3}")
_GROUPING = re.compile(r"[\s\u2010-\u2015-]")
_CUT = ("…", "...", "•", "*")
_UNSPACED_FROM = "\u0e00"
"""Most scripts from here on put no space between words. It is wider than `UNSPACED`, since masking more is safe."""


class SecretForm(Enum):
    EXACT = auto()
    """The secret itself, at most with other spaces or hyphens, so that typing the secret gives the same result."""
    WHOLE = auto()
    PART = auto()


@dataclass(frozen=True)
class SecretMatch:
    start: int
    end: int
    name: str
    form: SecretForm


def placeholder(name: str) -> str:
    return f"{{{{secret:{name}}}}}"


def trace(name: str) -> str:
    return f"{{{{like secret:{name}}}}}"


def bare(text: str) -> str:
    """The text's letters and digits, without case or accents."""
    return "".join(map(_bare, text))


@cache
def _bare(character: str) -> str:
    if character.isdecimal():
        return str(int(character))
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", character).upper().casefold()))


class _Text:
    def __init__(self, text: str) -> None:
        self.text, self.bare = text, bare(text)

    @cached_property
    def _places(self) -> list[int]:
        return [place for place, character in enumerate(self.text) for _ in _bare(character)]

    def span(self, first: int, last: int) -> tuple[int, int]:
        """Where `bare[first:last]` stands in the text."""
        return self._places[first], self._places[last - 1] + 1

    def parts_at(self, at: int) -> bool:
        """Whether a word ends before `bare[at]`."""
        if not 0 < at < len(self.bare):
            return True
        return self._places[at] - self._places[at - 1] > 1 or max(self.bare[at - 1 : at + 1]) >= _UNSPACED_FROM

    def cuts(self, first: int, last: int) -> list[int]:
        return [at - first for at in range(first + 1, last) if self.parts_at(at)]

    def is_cut_to(self, words: str) -> bool:
        """Whether `words` are a literal piece of this text, and more than just one of its words."""
        piece = words.strip("….•* ").casefold()
        whole_words = re.findall(r"[^\W\d_]+", self.text.casefold())
        return len(piece) >= _DISTINCTIVE and piece in self.text.casefold() and piece not in whole_words

    def in_number(self, start: int, end: int) -> bool:
        """Whether those digits are one group of a longer number, such as a phone number or a date."""
        around = _NUMBER_BEFORE.search(self.text[max(0, start - 4) : start]) or _NUMBER_AFTER.match(self.text, end)
        return bool(around) and self.text[start:end].isdecimal()


class Masker:
    def __init__(self, secrets: Mapping[str, str]) -> None:
        longest_first = sorted(secrets, key=lambda name: -len(secrets[name]))
        self._secrets = {name: _Text(secrets[name]) for name in longest_first}
        self._pieces: dict[str, dict[str, int]] = {}
        """For each run of `_DISTINCTIVE` characters, where it first stands in each secret that has it."""
        for name, secret in self._secrets.items():
            for at in range(len(secret.bare) - _DISTINCTIVE + 1):
                self._pieces.setdefault(secret.bare[at : at + _DISTINCTIVE], {}).setdefault(name, at)

    def mask(self, text: str, *, shown: bool = False) -> str:
        """Replace each secret in `text`.

        A screen may reformat a secret, so in `shown` text any spelling of a whole secret gets its placeholder.
        """
        pieces, at = [], 0
        for find in self._finds(text):
            stands = find.form is SecretForm.EXACT or (shown and find.form is SecretForm.WHOLE)
            pieces += [text[at : find.start], (placeholder if stands else trace)(find.name)]
            at = find.end
        return "".join([*pieces, text[at:]])

    def mask_field(self, text: str) -> str:
        """Mask a field's text.

        A field holds one value, so a shorter match is enough to show that it is a secret or part of one.
        """
        if self._secrets and (held := bare(text)):
            for name, secret in self._secrets.items():
                # "12.34" is an amount and "12:34" a time, whatever the PIN is.
                if held == secret.bare and (len(held) >= _DISTINCTIVE or not re.search(r"\d[.,:]\d", text)):
                    return placeholder(name)
            for name, secret in self._secrets.items():
                is_end = len(held) >= _CODE and (secret.bare.startswith(held) or secret.bare.endswith(held))
                if is_end and (not held.isalpha() or secret.is_cut_to(text)):
                    return trace(name)
        return self.mask(text, shown=True)

    def mask_label(self, text: str) -> str:
        """Mask a label. A label that is only a number is treated like a field."""
        return self.mask_field(text) if "".join(text.split()).isdecimal() else self.mask(text, shown=True)

    def spread(self, boxes: Sequence[str], *, alone: bool = False) -> dict[int, str]:
        """The masks of the boxes that together spell a secret. With `alone`, only all of them together count."""
        held = [bare(each) for each in boxes]
        edges = list(accumulate(map(len, held), initial=0))
        starts = {edge: number for number, edge in enumerate(edges)}
        joined, masks = "".join(held), dict[int, str]()
        for name, secret in self._secrets.items():
            for at in _occurrences(secret.bare, joined) if not alone or joined == secret.bare else ():
                first, last = starts.get(at), starts.get(at + len(secret.bare))
                if first is not None and last is not None and sum(map(bool, held[first:last])) > 1:
                    masks = {n: trace(name) for n in range(first, last) if held[n]} | {first: placeholder(name)} | masks
        # A secret that is still being typed, or is longer than the row, and one that wraps over lines.
        text = "\n".join(each.replace("\n", " ") for each in boxes)
        box_at = [number for number, each in enumerate(boxes) for _ in range(len(each) + 1)]
        for find in self._finds(text):
            if (first := box_at[find.start]) != (last := box_at[find.end - 1]):
                masks = {number: trace(find.name) for number in range(first, last + 1) if held[number]} | masks
        return masks

    def shows(self, lines: Sequence[str]) -> bool:
        """Whether the lines that were read in a picture hold a secret, each alone or together."""
        return any(self.mask_label(line) != line for line in lines) or bool(self.spread(lines, alone=True))

    def _finds(self, text: str) -> list[SecretMatch]:
        """The matches in `text`, in order. Of two that overlap, the more exact wins, and then the longer secret."""
        if not self._secrets or not text:
            return []
        read, taken, finds = _Text(text), bytearray(len(text)), []
        for masked in _MASKED.finditer(text):
            taken[masked.start() : masked.end()] = b"\1" * len(masked[0])
        whole = (find for name in self._secrets for find in (*self._exact(name, read), *self._respelled(name, read)))
        for find in (*whole, *self._parts(read)):
            at = find.start
            # If a shorter secret lies inside this match, the rest of the match is masked too.
            for is_taken, run in groupby(taken[find.start : find.end]):
                end = at + len(list(run))
                if not is_taken and (end - at == find.end - find.start or bare(text[at:end])):
                    finds.append(
                        SecretMatch(
                            at, end, find.name, find.form if end - at == find.end - find.start else SecretForm.PART
                        )
                    )
                    taken[at:end] = b"\1" * (end - at)
                at = end
        return sorted(finds, key=lambda each: each.start)

    def _exact(self, name: str, read: _Text) -> Iterator[SecretMatch]:
        value, text = self._secrets[name].text, read.text
        for start in _occurrences(value, text):
            end = start + len(value)
            beside = text[start - 1 : start] + text[end : end + 1]
            in_word = any(each < _UNSPACED_FROM and re.match(r"\w", each) for each in beside)
            if len(value) >= _DISTINCTIVE or not (in_word or (len(value) < _CODE and read.in_number(start, end))):
                yield SecretMatch(start, end, name, SecretForm.EXACT)

    def _respelled(self, name: str, read: _Text) -> Iterator[SecretMatch]:
        secret = self._secrets[name]
        size, of_words = len(secret.bare), secret.bare.isalpha()
        for first in _occurrences(secret.bare, read.bare) if size >= (_DISTINCTIVE if of_words else _CODE) else ():
            start, end = read.span(first, first + size)
            found, cuts = read.text[start:end], read.cuts(first, first + size)
            ungrouped, is_apart = _GROUPING.sub("", found), read.parts_at(first) and read.parts_at(first + size)
            if of_words:
                # "To get her" is not "together": a field makes groups of one size.
                even = not cuts or (len(cuts) > 1 and cuts == list(range(cuts[0], size, cuts[0])))
                fits = is_apart and (even or size >= _PHRASE or set(cuts) <= set(secret.cuts(0, size)))
            else:
                fits = size >= _DISTINCTIVE or (is_apart and ungrouped.isalnum() and not read.in_number(start, end))
            if fits:
                yield SecretMatch(start, end, name, SecretForm.EXACT if ungrouped == secret.text else SecretForm.WHOLE)

    def _parts(self, read: _Text) -> Iterator[SecretMatch]:
        text, reached = read.bare, dict.fromkeys(self._secrets, 0)
        for at in range(len(text) - _DISTINCTIVE + 1) if self._pieces else ():
            for name, offset in self._pieces.get(text[at : at + _DISTINCTIVE], {}).items():
                if at < reached[name]:
                    continue
                secret, first, last = self._secrets[name].bare, at, at + _DISTINCTIVE
                while last < len(text) and text[last] == secret[offset + last - at : offset + last - at + 1]:
                    last += 1
                reached[name] = last - _DISTINCTIVE + 1
                # A long match counts wherever it stands. A short one must be whole words.
                if last - first < 2 * _DISTINCTIVE:
                    first = next((each for each in range(first, last) if read.parts_at(each)), last)
                    last = next((each for each in range(last, first, -1) if read.parts_at(each)), first)
                if last - first >= (_PHRASE if text[first:last].isalpha() else _DISTINCTIVE):
                    start, end = read.span(first, last)
                    is_cut = read.text.startswith(_CUT, end) or read.text.endswith(_CUT, 0, start)
                    # Less than half of a secret may be only a site's name, and a match with other spacing only a
                    # person's name.
                    telling = is_cut or 2 * (last - first) >= len(secret) or _is_random(text[first:last])
                    is_piece = not text[first:last].isalpha() or self._secrets[name].is_cut_to(read.text[start:end])
                    if telling and is_piece:
                        yield SecretMatch(start, end, name, SecretForm.PART)


def _occurrences(part: str, text: str) -> Iterator[int]:
    at = text.find(part) if part else -1
    while at >= 0:
        yield at
        at = text.find(part, at + len(part))


def _is_random(characters: str) -> bool:
    """Whether the characters look like a key: mostly digits, or digits strewn among letters."""
    return 2 * sum(map(str.isdecimal, characters)) > len(characters) or len(re.findall(r"\d+", characters)) > 1
