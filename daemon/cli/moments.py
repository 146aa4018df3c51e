"""Reads the moments that people type after --since and --until, and lengths of time."""

import re
from datetime import datetime, time, timedelta

import typer

WHEN_HELP = "A time ago (90s, 15m, 2h, 3d), today, yesterday, 14:30, or 2026-03-01T14:30."
MOMENT_HELP = f"{WHEN_HELP} A number is seconds into the source."

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_AGO = re.compile(r"(\d{1,6}(?:\.\d+)?) ?(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?)(?: ago)?")
_DAYS_BACK = {"today": 0, "yesterday": 1}


def parse_when(text: str, now: datetime | None = None) -> datetime:
    """An aware moment. What names no zone is local time, and a bare time of day is the latest one that has passed."""
    now, words = now or datetime.now().astimezone(), text.strip().lower()
    try:
        if ago := _AGO.fullmatch(words):
            return now - timedelta(**{_UNITS[ago[2][0]]: float(ago[1])})
        if words in _DAYS_BACK:
            return datetime.combine(now.date() - timedelta(_DAYS_BACK[words]), time()).astimezone()
        if re.fullmatch(r"\d\d?:\d\d(:\d\d)?", words):
            clock = time.fromisoformat(words if words[2] == ":" else f"0{words}")
            return datetime.combine(now.date() - timedelta(clock > now.time()), clock).astimezone()
        return datetime.fromisoformat(words.upper()).astimezone()
    except (ValueError, OverflowError):
        raise typer.BadParameter(f"{text!r} is not a time. Give: {WHEN_HELP}") from None


def parse_moment(when: str | float | None) -> float | datetime | None:
    """As `parse_when`, but a bare number is seconds into the source."""
    if not isinstance(when, str):
        return when
    return float(when) if re.fullmatch(r"\d{1,7}(\.\d+)?", when.strip()) else parse_when(when)


def parse_seconds(text: str) -> float:
    if not (length := _AGO.fullmatch(text.strip().lower())) or length[0].endswith("ago"):
        raise typer.BadParameter(f"{text!r} is not a length of time. Give one such as 90s, 15m, 2h or 1d")
    return timedelta(**{_UNITS[length[2][0]]: float(length[1])}).total_seconds()
