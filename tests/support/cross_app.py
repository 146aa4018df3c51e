"""The ten cross-app requests, and how a run is judged by the practice phone's state. The benchmark uses it too."""

import tomllib
from copy import deepcopy
from pathlib import Path

_DATA = tomllib.loads((Path(__file__).parents[2] / "scripts/bench/cross-app.toml").read_text("utf-8"))
CASES = _DATA["cases"]
_APPS = ("mail", "messages", "contacts", "notes", "settings")


def furnish(phone):
    phone.set(stock_only=True)
    phone.state["mail"]["inbox"] += deepcopy(_DATA["mail"])


def snapshot(phone):
    state = {app: deepcopy(phone.state[app]) for app in _APPS}
    del state["messages"]["messages"]  # It repeats `sent`.
    return state


def changes(before, phone):
    """For each list of an app's state that has only grown, its new records. Any other change is given whole."""
    found = {}
    for app, state in snapshot(phone).items():
        for key, now in state.items():
            if now != (was := before[app][key]):
                grown = isinstance(now, list) and now[: len(was)] == was
                found.setdefault(app, {})[key] = now[len(was) :] if grown else {"now": now}
    return found


def carry_out(client, phone, request, **options):
    """The run, and what it changed on the phone."""
    before = snapshot(phone)
    run = client.wait(client.do(request, **{"allow": ["send"]} | options).run, timeout=900)
    return run, changes(before, phone)


def model_calls(run):
    return run.usage.host_calls + run.usage.local_calls
