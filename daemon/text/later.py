"""The times for which a request can be put off. A model rewrites what was said into these forms, and code reckons.

"in 90 minutes"; "today 21:00", and likewise tomorrow, a weekday or "12-24"; "every day 07:30", and likewise "every
weekday" or "every monday"; "when" and a condition.
"""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_EVERY = {"day": "*", "weekday": "mon-fri"} | {name: name[:3] for name in _WEEKDAYS}
_LONGEST_DAYS = 364
"""A cron line has no year."""


@dataclass(frozen=True)
class Due:
    cron: str = ""
    once: datetime | None = None
    """The one time that `cron` is meant for."""
    condition: str = ""


def due(later: str, now: datetime) -> Due:
    """Raises ValueError for what is none of the forms, or no time in the coming year."""
    if later.startswith("when "):
        return Due(condition=later.removeprefix("when "))
    if delay := re.fullmatch(r"in ([1-9]\d{0,3}) (minutes|hours|days)", later):
        # Counted in UTC, since an hour is an hour also when the clocks change. A schedule has whole minutes.
        moment = now.astimezone(UTC) + timedelta(**{delay[2]: int(delay[1])}) + timedelta(seconds=30)
        return _once(moment.astimezone(now.tzinfo), now)
    if not (timed := re.fullmatch(r"(every )?(\S+) (\d\d?):(\d\d)", later)):
        raise ValueError("it is none of the forms of a time")
    day, today = timed[2], now.replace(hour=int(timed[3]), minute=int(timed[4]))
    if timed[1] and day in _EVERY:
        return Due(f"{today.minute} {today.hour} * * {_EVERY[day]}")
    days = (today + timedelta(days=ahead) for ahead in range(day == "tomorrow", _LONGEST_DAYS + 1))
    names = ((each, ("today", "tomorrow", _WEEKDAYS[each.weekday()], f"{each:%m-%d}")) for each in days if each > now)
    if moment := next((each for each, called in names if day in called), None):
        return _once(moment, now)
    raise ValueError("there is no such day in the coming year")


def _once(moment: datetime, now: datetime) -> Due:
    if (moment - now).days > _LONGEST_DAYS:
        raise ValueError("it is more than a year away")
    moment = moment.replace(second=0, microsecond=0)
    return Due(f"{moment.minute} {moment.hour} {moment.day} {moment.month} *", moment)
