"""`input`, which injects events, and `getevent`, which reports those of fingers."""

import queue
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from sideclaw.edge.practice.adbd.shell import Call, ExitError
from sideclaw.edge.practice.handset import Handset
from sideclaw.edge.practice.keys import Keys, key_name
from sideclaw.edge.practice.touch import Touch

PANEL_MAX = 4095
_TOUCHSCREEN = "/dev/input/event2"
_SOURCES = ("touchscreen", "keyboard", "mouse", "touchpad", "dpad")
_REFUSED = (
    "java.lang.SecurityException: Injecting input events requires the caller (or the source of the instrumentation, "
    "if any) to have the INJECT_EVENTS permission."
)
_DEVICES = {
    "/dev/input/event0": (
        "gpio-keys",
        "    KEY (0001): KEY_VOLUMEDOWN        KEY_VOLUMEUP          KEY_POWER\n",
        "<none>",
    ),
    _TOUCHSCREEN: (
        "touchscreen",
        "    KEY (0001): BTN_TOUCH\n    ABS (0003): "
        + (" " * 16).join(
            f"{axis:<22}: value 0, min 0, max {most}, fuzz 0, flat 0, resolution 0\n"
            for axis, most in (
                ("ABS_MT_SLOT", 9),
                ("ABS_MT_POSITION_X", PANEL_MAX),
                ("ABS_MT_POSITION_Y", PANEL_MAX),
                ("ABS_MT_TRACKING_ID", 65535),
            )
        ),
        "INPUT_PROP_DIRECT",
    ),
}


def check_injection(handset: Handset) -> None:
    if handset.conditions.input_refused:
        raise PermissionError(_REFUSED)


class InputCommand:
    def __init__(self, handset: Handset, touch: Touch, keys: Keys) -> None:
        self._handset, self._touch, self._keys = handset, touch, keys
        self._verbs: dict[str, Callable[[list[str]], None]] = {
            "tap": lambda args: touch.tap(*_numbers(args, 2)),
            "swipe": self._swipe,
            "draganddrop": lambda args: touch.drag(*_numbers(args, 4)),
            "text": self._text,
            "keyevent": self._keyevent,
            "keycombination": lambda args: keys.press(*map(key_name, args[2:] if args[0] == "-t" else args)),
        }

    def __call__(self, call: Call) -> None:
        args, display = call.args[1:] if call.args[0] in _SOURCES else call.args, "0"
        if args[0] == "-d":
            _, display, *args = args
        verb, *args = args
        if verb not in self._verbs:
            raise ExitError(f"Unknown command: {verb}", 255)
        try:
            check_injection(self._handset)
            # Events for a display that is dark, or is not there, vanish without a word.
            if int(display) == 0:
                self._verbs[verb](args)
        except PermissionError as error:
            raise _thrown(verb, str(error)) from None
        except (ValueError, IndexError):
            raise _thrown(verb, f"java.lang.IllegalArgumentException: Invalid arguments for command: {verb}") from None

    def _swipe(self, args: list[str]) -> None:
        x, y, to_x, to_y = _numbers(args, 4)
        self._touch.swipe(x, y, to_x, to_y, int(args[4]) / 1000 if args[4:] else 0.3)

    def _text(self, args: list[str]) -> None:
        """Only the first argument is typed, so a space that lost its quotes cuts the text short."""
        if not all(" " <= letter <= "~" or letter in "\n\t" for letter in args[0]):
            raise _thrown("text", "java.lang.NullPointerException: Attempt to get length of null array")
        self._keys.type(args[0].replace("%s", " "))

    def _keyevent(self, args: list[str]) -> None:
        for key in args:
            if not key.startswith("--"):
                self._keys.press(key_name(key))


class Digitiser:
    """The touch panel, which has units of its own and does not turn with the screen."""

    def __init__(self, handset: Handset) -> None:
        self._handset = handset
        self.listeners: list[queue.SimpleQueue[tuple[float, str]]] = []
        self._axes: dict[str, int] = {}
        self._touches = 0

    def getevent(self, call: Call) -> None:
        flags = "".join(each[1:] for each in call.args if each.startswith("-"))
        named = next((each for each in call.args if each.startswith("/")), "")
        if named and named not in _DEVICES:
            raise ExitError(f"could not open {named}, No such file or directory")
        if "l" not in flags:
            raise ExitError("getevent: the practice phone only prints labels. Add -l.")
        describing = "p" in flags or "i" in flags
        events: queue.SimpleQueue[tuple[float, str]] = queue.SimpleQueue()
        self.listeners.append(events)
        try:
            for number, (path, (name, codes, kind)) in enumerate(_DEVICES.items(), start=1):
                if not named or (describing and path == named):
                    details = f"  events:\n{codes}  input props:\n    {kind}\n" if describing else ""
                    call.out(f'add device {number}: {path}\n  name:     "{name}"\n{details}'.encode())
            while not describing and not call.hung_up.is_set():
                with suppress(queue.Empty):
                    when, event = events.get(timeout=0.1)
                    prefix = (f"[{when:15.6f}] " if "t" in flags else "") + ("" if named else f"{_TOUCHSCREEN}: ")
                    if named in ("", _TOUCHSCREEN):
                        call.out(f"{prefix}{event}\n".encode())
        finally:
            self.listeners.remove(events)

    def stroke(self, path: Sequence[tuple[int, int]], seconds: float) -> None:
        """Report a finger that has just lifted, after spending `seconds` along `path`."""
        start, self._touches = time.monotonic() - seconds, self._touches + 1
        frames = [self._moves(x, y) for x, y in path]
        frames[0][:0] = [("EV_ABS", "ABS_MT_TRACKING_ID", f"{self._touches:08x}"), ("EV_KEY", "BTN_TOUCH", "DOWN")]
        frames.append([("EV_ABS", "ABS_MT_TRACKING_ID", "ffffffff"), ("EV_KEY", "BTN_TOUCH", "UP")])
        for listener in list(self.listeners):
            for number, frame in enumerate(frames):
                for kind, code, value in [*frame, ("EV_SYN", "SYN_REPORT", "00000000")] if frame else []:
                    listener.put((start + seconds * number / len(path), f"{kind:<12} {code:<20} {value:<20}"))

    def _moves(self, x: int, y: int) -> list[tuple[str, str, str]]:
        """As in the kernel, an axis that has not changed is not sent again, even for a new touch."""
        conditions = self._handset.conditions
        across, down = x / conditions.size[0], y / conditions.size[1]
        for _ in range(conditions.rotation):
            across, down = 1 - down, across
        axes = {
            name: min(PANEL_MAX, round(share * (PANEL_MAX + 1)))
            for name, share in (("ABS_MT_POSITION_X", across), ("ABS_MT_POSITION_Y", down))
        }
        moves = [("EV_ABS", name, f"{value:08x}") for name, value in axes.items() if self._axes.get(name) != value]
        self._axes = axes
        return moves


def _numbers(args: list[str], count: int) -> list[int]:
    return [round(float(args[index])) for index in range(count)]


def _thrown(verb: str, exception: str) -> ExitError:
    trace = "\tat com.android.server.input.InputShellCommand.onCommand(InputShellCommand.java)"
    return ExitError(f"\nException occurred while executing '{verb}':\n{exception}\n{trace}", 255)
