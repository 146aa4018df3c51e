"""Opens and closes apps, and follows links."""

import re
import time

from sideclaw.edge.devices.actions import CloseApp, OpenApp, OpenLink
from sideclaw.edge.devices.android.apps import parse_components, parse_launchers
from sideclaw.edge.devices.android.connection import Connection
from sideclaw.edge.devices.android.intents import intent_of, parse_links
from sideclaw.edge.devices.android.shell import Reply, command
from sideclaw.edge.devices.android.sight import Sight
from sideclaw.edge.devices.android.status import Focus
from sideclaw.edge.devices.device import Link
from sideclaw.edge.devices.naming import Launcher, find_launcher
from sideclaw.edge.errors import Code, DeviceError

LISTING_SECONDS = 30.0
START_SECONDS = 30.0
FRONT_SECONDS = 2.0
_MAIN = "-a android.intent.action.MAIN -c android.intent.category."
_PERMISSION_PROMPTS = (".permissioncontroller", ".packageinstaller")


def parse_start(reply: Reply) -> str:
    """The app in which `am start -W` says that the launch ended, or "". The link is left out of errors."""
    # The intent is echoed, and may hold any word, so only the start of a line counts.
    if re.search(r"^(Error: Activity not started, unable to resolve|Error: Activity class)", reply.text, re.MULTILINE):
        raise DeviceError(Code.NO_APP, "No installed app opens this. Install or enable one that does.")
    if re.search(r"^(java\.lang\.SecurityException|Security exception)", reply.text, re.MULTILINE):
        raise DeviceError(Code.ACTION_FAILED, "The app does not let others open this page. Open the app instead.")
    if reply.exit_code or re.search(r"^(Error|Exception)", reply.text, re.MULTILINE):
        raise DeviceError(Code.ACTION_FAILED, "Android did not start the app. Try opening it by hand to see why.")
    ended = re.search(r"^Activity: ([\w.]+)/", reply.text, re.MULTILINE)
    return ended[1] if ended else ""


class Launching:
    def __init__(self, phone: Connection, sight: Sight) -> None:
        self._phone, self._sight = phone, sight
        self._listing: tuple[float, list[Launcher]] = (0, [])

    def launchers(self) -> list[Launcher]:
        (reply,) = self._phone.read(f"cmd package query-activities --brief {_MAIN}LAUNCHER")
        if reply.exit_code:
            message = f"{self._phone.name} does not list its apps. It needs Android 7 or later, fully started."
            raise DeviceError(Code.UNSUPPORTED, message)
        self._listing = time.monotonic(), (launchers := parse_launchers(reply.text))
        return launchers

    def find(self, name: str) -> Launcher:
        """An id that was listed a moment ago saves asking again. What a name means depends on all that is there."""
        when, listed = self._listing
        known = time.monotonic() - when < LISTING_SECONDS and any(each.app.id == name for each in listed)
        return find_launcher(name, listed if known else self.launchers())

    def links(self, app: str) -> list[Link]:
        (reply,) = self._phone.read(command("dumpsys", "package", self.find(app).app.id))
        return parse_links(reply.text)

    def check(self, action: OpenApp | CloseApp | OpenLink) -> None:
        if isinstance(action, OpenLink):
            intent_of(action.link)
        if action.app is not None:
            self.find(action.app)

    def open(self, action: OpenApp) -> None:
        launcher = self.find(action.app)
        # Clearing the task, unlike stopping the app, leaves its alarms and playback alone.
        fresh = " --activity-clear-task" if action.fresh else ""
        ended_in = self._start(f"{_MAIN}LAUNCHER{fresh} {command('-n', launcher.component)}")
        deadline = time.monotonic() + FRONT_SECONDS
        while not self._opened(launcher.app.id, ended_in, front := self._sight.refresh().focus):
            if time.monotonic() > deadline:
                instead = f"{front.app or 'nothing'} is in front on {self._phone.name}"
                raise DeviceError(Code.ACTION_FAILED, f"{launcher.app.name} did not open: {instead}. Try it by hand.")
            time.sleep(0.2)

    def close(self, action: CloseApp) -> None:
        app = self.find(action.app).app
        (reply,) = self._phone.send(command("am", "force-stop", app.id))
        if reply.exit_code or "Exception" in reply.text:
            raise DeviceError(Code.ACTION_FAILED, f"{self._phone.name} did not close {app.name}. Close it by hand.")

    def follow(self, action: OpenLink) -> None:
        intent = intent_of(action.link)
        within = () if action.app is None else ("-p", self.find(action.app).app.id)
        self._start(command(*intent, *within))

    def _start(self, intent: str) -> str:
        (reply,) = self._phone.send(f"am start -W {intent}", seconds=START_SECONDS)
        return parse_start(reply)

    def _opened(self, app: str, ended_in: str, front: Focus) -> bool:
        """An app may at once ask for a permission or hand over to another. One that crashes leaves the home screen."""
        if front.app == app or front.app.endswith(_PERMISSION_PROMPTS):
            return True
        if not front.app or front.app != ended_in or front.activity.endswith(("Launcher", "LauncherActivity")):
            return False
        (homes,) = self._phone.read(f"cmd package resolve-activity --brief {_MAIN}HOME")
        return not any(each.startswith(f"{front.app}/") for each in parse_components(homes.text))
