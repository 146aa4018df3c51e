from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from sideclaw.daemon.errors import DaemonError
from sideclaw.daemon.service.triggers import cron

ZONE = ZoneInfo("America/New_York")


def times(line, start, count):
    due, found = datetime.fromisoformat(start).timestamp(), []
    for _ in range(count):
        due = cron.upcoming(line, due, ZONE)
        found.append(f"{datetime.fromtimestamp(due, ZONE):%d %H:%M%z}")
    return found


@pytest.mark.parametrize(
    ("line", "start", "expected"),
    [
        ("30 7 * * Mon-Fri", "2026-03-06T07:00-05:00", ["06 07:30-0500", "09 07:30-0400"]),
        ("30 2 * * *", "2026-03-07T12:00-05:00", ["08 03:00-0400", "09 02:30-0400"]),
        ("30 1 * * *", "2026-10-31T12:00-04:00", ["01 01:30-0400", "02 01:30-0500"]),
        ("30 1 * * *", "2026-11-01T01:10-05:00", ["02 01:30-0500"]),
        ("@Hourly", "2026-11-01T00:30-04:00", ["01 01:00-0400", "01 01:00-0500", "01 02:00-0500"]),
    ],
)
def test_a_time_of_day_comes_once_when_the_clocks_change(line, start, expected):
    assert times(line, start, len(expected)) == expected


@pytest.mark.parametrize("line", ["every day", "* * * * * *", "61 * * * *", "0 0 31 2 *", "* * */20 * 1L", "² * * * *"])
def test_a_line_that_is_wrong_or_never_comes_is_refused(line):
    with pytest.raises(DaemonError, match="minute, hour, day"):
        cron.upcoming(line, 1_800_000_000, ZONE)
