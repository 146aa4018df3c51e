"""Opens and closes apps, and follows links."""

import re
import time

from sideclaw.edge.devices.actions import CloseApp, OpenApp, OpenLink
from sideclaw.edge.devices.android.apps import Launcher, find_launcher, parse_components, parse_launchers
from sideclaw.edge.devices.android.link import Link
from sideclaw.edge.devices.android.shell import Reply, command
from sideclaw.edge.devices.android.sight import Sight
from sideclaw.edge.devices.android.status import Focus
from sideclaw.edge.errors import Code, DeviceError

MAX_LINK = 8000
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


def check_link(link: str) -> None:
    if len(link) > MAX_LINK:
        raise DeviceError(Code.BAD_ACTION, f"The link is over {MAX_LINK} characters. Give a shorter one.")
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9+.-]*:[^\x00-\x1f\x7f\ud800-\udfff]*", link):
        raise DeviceError(Code.BAD_ACTION, "That is not a link. Give one line that starts with a scheme, like https:.")


class Launching:
    def __init__(self, link: Link, sight: Sight) -> None:
        self._link, self._sight = link, sight

    def launchers(self) -> list[Launcher]:
        (reply,) = self._link.read(f"cmd package query-activities --brief {_MAIN}LAUNCHER")
        if reply.exit_code:
            message = f"{self._link.name} does not list its apps. It needs Android 7 or later, fully started."
            raise DeviceError(Code.UNSUPPORTED, message)
        return parse_launchers(reply.text)

    def find(self, name: str) -> Launcher:
        return find_launcher(name, self.launchers())

    def check(self, action: OpenApp | CloseApp | OpenLink) -> None:
        if isinstance(action, OpenLink):
            check_link(action.link)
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
                instead = f"{front.app or 'nothing'} is in front on {self._link.name}"
                raise DeviceError(Code.ACTION_FAILED, f"{launcher.app.name} did not open: {instead}. Try it by hand.")
            time.sleep(0.2)

    def close(self, action: CloseApp) -> None:
        app = self.find(action.app).app
        (reply,) = self._link.send(command("am", "force-stop", app.id))
        if reply.exit_code or "Exception" in reply.text:
            raise DeviceError(Code.ACTION_FAILED, f"{self._link.name} did not close {app.name}. Close it by hand.")

    def follow(self, action: OpenLink) -> None:
        check_link(action.link)
        within = () if action.app is None else ("-p", self.find(action.app).app.id)
        self._start(command("-a", "android.intent.action.VIEW", "-d", action.link, *within))

    def _start(self, intent: str) -> str:
        (reply,) = self._link.send(f"am start -W {intent}", seconds=START_SECONDS)
        return parse_start(reply)

    def _opened(self, app: str, ended_in: str, front: Focus) -> bool:
        """An app may at once ask for a permission or hand over to another. One that crashes leaves the home screen."""
        if front.app == app or front.app.endswith(_PERMISSION_PROMPTS):
            return True
        if not front.app or front.app != ended_in or front.activity.endswith(("Launcher", "LauncherActivity")):
            return False
        (homes,) = self._link.read(f"cmd package resolve-activity --brief {_MAIN}HOME")
        return not any(each.startswith(f"{front.app}/") for each in parse_components(homes.text))
