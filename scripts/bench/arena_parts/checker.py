"""Checks a generated scenario's file. It is copied into each scenario, so it imports nothing of the project's.

usage: checker.py EXPECTED.json WORKSPACE
"""

import json
import re
import sys
from pathlib import Path


def fault(expected: dict, workspace: Path) -> str | None:
    file = workspace / expected["file"]
    if not file.is_file():
        return f"{file.name} does not exist."
    text = file.read_text("utf-8-sig")
    if file.suffix == ".json":
        try:
            json.loads(text)
        except ValueError:
            return f"{file.name} is not valid JSON."
    if not re.search(expected["holds"], text, re.I | re.M):
        return f"{file.name} does not have the right value in the right place."
    if lost := [each for each in expected["keeps"] if each not in text]:
        return f"{file.name} lost {lost[0]!r}."
    if wrong := [each for each in expected["lacks"] if each in text]:
        return f"{file.name} has {wrong[0]!r}."
    cited = [60 * int(minutes) + int(seconds) for minutes, seconds in re.findall(r"\[clip @ (\d\d):(\d\d)\]", text)]
    if expected["cites"] and not any(start - 1 <= t <= end + 1 for t in cited for start, end in expected["cites"]):
        return f"{file.name} cites no moment at which the value is in view."
    return None


if __name__ == "__main__":
    problem = fault(json.loads(Path(sys.argv[1]).read_text()), Path(sys.argv[2]))
    print(problem or "PASS")
    sys.exit(bool(problem))
