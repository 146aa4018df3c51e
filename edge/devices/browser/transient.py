"""Has the user's systemd start Chromium as a service of its own.

The daemon's unit forbids gaining privileges, and nothing that the daemon starts can undo that. snap-confine needs them
to build a snap's sandbox, and so does Chromium's setuid helper where user namespaces are switched off.
"""

import os
import re
import shlex
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PASSED_ON = re.compile(r"PATH|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|TZ|LANG|LANGUAGE|LC_[A-Z]+|(?i:[a-z]+_proxy)")
_OUTSIDE = "--started-by-systemd"
_RUN = (
    "systemd-run --user --pipe --quiet --collect --description='Chromium for sideclaw'"
    " --property=UMask=0077 --property=LimitCORE=0"
)


def would_help() -> bool:
    with suppress(OSError):
        held = re.search(rb"^NoNewPrivs:\s*1", Path("/proc/self/status").read_bytes(), re.MULTILINE)
        return bool(held and os.environ.get("XDG_RUNTIME_DIR") and shutil.which("systemd-run"))
    return False


@contextmanager
def launcher(program: str, folder: Path) -> Iterator[Path]:
    """A script for Playwright to start in the place of `program`. Chromium ends when Playwright's pipes close.

    Those are descriptors 3 and 4, and systemd hands on only the first three, so they travel as stdin and stdout. The
    variables are in the script, since a command line is open to every user and a proxy's address may hold a password.
    """
    settings = [
        f"export {name}={shlex.quote(value)}" for name, value in os.environ.items() if _PASSED_ON.fullmatch(name)
    ]
    lines = [
        "#!/bin/sh",
        f'[ "$1" = {_OUTSIDE} ] || exec {_RUN} -- "$0" {_OUTSIDE} "$@" <&3 >&4 3<&- 4>&-',
        "shift",
        *settings,
        f'exec {shlex.quote(program)} "$@" 3<&0 4>&1 </dev/null >&2',
    ]
    script = folder / "start-chromium"
    script.touch(0o700)
    try:
        script.write_bytes(os.fsencode("\n".join([*lines, ""])))
        yield script
    finally:
        script.unlink(missing_ok=True)
