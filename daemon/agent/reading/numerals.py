"""Which of a request's numbers a reading has dropped. Pure."""

import re
from collections.abc import Iterator, Sequence

from sideclaw.daemon.text.dates import WHOLE_CLOCK, time_of
from sideclaw.edge.devices.quantities import plain, same_number

_NUMERAL = re.compile(r"\d+(?:[.,:/'-]\d+)*")
"""A number, a sum, a time or a date, as far as it is written without a space."""
_APART = re.compile(r"(?<!\w)\d+(?!\w)")
_BETWEEN_GROUPS = re.compile(r"[ ()/.-]{1,3}")
_MOST_GROUPS = 8
_PHONE_DIGITS = 7


def dropped_numerals(request: str, lines: Sequence[str]) -> Iterator[str]:
    """The numerals of `request` that `lines` hold neither as written nor in another layout.

    A numeral that stands in both accounts for itself alone, so "15" or "1.5" is no place for a "5". Digits that are
    part of a word, as in "mp3", are not looked for.
    """
    request, told = plain(request), plain("; ".join(lines))
    said, held = set(_NUMERAL.findall(request)), set(_NUMERAL.findall(told))
    rewritten = held - said
    parts = {part for each in rewritten for part in _parts(each)}
    regrouped = {_digits(run) for run in _runs(told) if any(each[0] in rewritten for each in run)}
    # A phone number may have gained a country code.
    regrouped |= {each[code:] for each in regrouped for code in (1, 2, 3) if len(each) - code >= _PHONE_DIGITS}
    times = {time_of(each) for each in WHOLE_CLOCK.findall(told)} - {None}

    placed = {each.start() for run in _runs(request) if _digits(run) in regrouped for each in run}
    placed |= {each.start() for each in WHOLE_CLOCK.finditer(request) if time_of(each[0]) in times}
    for found in _NUMERAL.finditer(request):
        numeral, is_apart = found[0], _APART.search(request[max(found.start() - 1, 0) : found.end() + 1])
        is_held = numeral in held or found.start() in placed or _parts(numeral) <= parts
        if is_apart and not is_held and not any(same_number(numeral, each) for each in rewritten):
            yield numeral


def _parts(numeral: str) -> set[str]:
    """The numbers in a numeral, without the zeros that only fill a layout, as in "07:00" or "7.00"."""
    return {each.lstrip("0") for each in re.findall(r"\d+", re.sub(r"[.,:]00$", "", numeral))}


def _runs(text: str) -> Iterator[list[re.Match[str]]]:
    """Each numeral, and each run of adjacent ones that may be the groups of one number, as in "(555) 0148"."""
    run: list[re.Match[str]] = []
    for each in _NUMERAL.finditer(text):
        is_adjacent = run and _BETWEEN_GROUPS.fullmatch(text, run[-1].end(), each.start())
        run = [*run, each][-_MOST_GROUPS:] if is_adjacent else [each]
        yield from (run[start:] for start in range(len(run)))


def _digits(run: Sequence[re.Match[str]]) -> str:
    return re.sub(r"\D", "", "".join(each[0] for each in run)).lstrip("0")
