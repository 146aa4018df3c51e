"""Runs a round's executable check. As a program it is a task's `--check`, so that the evolver can run it again.

usage: checks.py CHECK_AS_JSON    (in the workspace)
"""

import json
import re
import shlex
import sys
from pathlib import Path
from string import Template
from tempfile import NamedTemporaryFile
from threading import Event

from sideclaw.daemon.agent.workspace.checking import run_check


def fault(check: dict, workspace: Path) -> str | None:
    """`check` is a round's `eval`, with the scenario's `eval_dir`."""
    places = {"eval_dir": check["eval_dir"], "agent_id": ".", "workspace": workspace}
    command = Template(check["command"].replace("$$", "$$$$"))
    filled = command.safe_substitute({name: shlex.quote(str(place)) for name, place in places.items()})
    with NamedTemporaryFile() as errors:
        checked = run_check(f"exec 2>{shlex.quote(errors.name)}\n{filled}", workspace, Event(), check["timeout"])
        said = f"{checked.output} {errors.read()[-400:].decode(errors='replace')}".strip()
    if checked.exit_code is None:
        return f"It took over {check['timeout']:g} s."
    wanted = check["expect_stdout"] or ""
    has_it = re.search(wanted if check["expect_stdout_regex"] else re.escape(wanted), checked.output)
    return None if checked.exit_code == check["expect_exit"] and has_it else said or "It failed."


def as_command(check: dict) -> str:
    return shlex.join([sys.executable, __file__, json.dumps(check)])


if __name__ == "__main__":
    given = json.loads(sys.argv[1])
    if problem := fault(given, Path.cwd()):
        print(problem, given["advice"])
    sys.exit(bool(problem))
