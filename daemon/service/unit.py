"""Installs and removes the systemd user unit."""

import os
import re
import subprocess
import sys
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

from platformdirs import user_config_path

from sideclaw.daemon.errors import Code, DaemonError
from sideclaw.ipc.address import chosen_home

NAME = "sideclaw.service"
_JOURNAL_IN_MEMORY, _JOURNAL_ON_DISK = Path("/run/log/journal"), Path("/var/log/journal")
_PASSED_ON = (
    "ADBUTILS_ADB_PATH",
    "ADB_MDNS",
    "ANDROID_ADB_SERVER_PORT",
    "HF_ENDPOINT",
    "HF_HOME",
    "PATH",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
)
"""The service must find the same places and programs as the shell that installed it, and inherits nothing from it."""


def install() -> tuple[Path, bool]:
    """The unit's path, and whether it will outlast a logout."""
    _systemctl("show-environment")  # Fails where there is no user manager, before anything is written.
    path = _path()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(render(), "utf-8")
    _systemctl("daemon-reload")
    # By its path, which links it in where the manager was not started with this shell's XDG_CONFIG_HOME.
    _systemctl("enable", str(path))
    _systemctl("restart", NAME)
    return path, _linger()


def uninstall() -> tuple[Path, bool]:
    """Lingering stays on, since other services may depend on it."""
    if not (path := _path()).exists():
        return path, False
    _systemctl("disable", "--now", NAME)
    path.unlink()
    _systemctl("daemon-reload")
    return path, True


def render() -> str:
    settings = {name: os.environ[name] for name in _PASSED_ON if os.environ.get(name)}
    if home := chosen_home():
        settings["SIDECLAW_HOME"] = str(home)
    start = f"ExecStart={_quoted(str(Path(sys.argv[0]).absolute()))} serve"
    lines = [start, *(f"Environment={_quoted(f'{name}={value}')}" for name, value in settings.items())]
    template = files(__package__).joinpath(NAME).read_text("utf-8")
    return re.sub(r"^ExecStart=.*$", lambda _: "\n".join(lines), template, flags=re.MULTILINE)


def journal_command() -> str:
    """The command that shows the service's log to this user.

    `--user -u` reads only the user's own journal file, and a journal that is kept in memory, as on Raspberry Pi OS, has
    none. `--user-unit` reads every file that the user may open. Where that is none, it takes root, for whom
    `--user-unit` would mean root's own units.
    """
    # It has a folder there only while it writes there. Users below 1000 get no file of their own on the disk either.
    folders = list(_JOURNAL_IN_MEMORY.glob("*")) or (list(_JOURNAL_ON_DISK.glob("*")) if os.getuid() < 1000 else [])
    closed = folders and not any(os.access(each / "system.journal", os.R_OK) for each in folders)
    return f"sudo journalctl _SYSTEMD_USER_UNIT={NAME}" if closed else "journalctl --user-unit sideclaw"


def _linger() -> bool:
    """An administrator may have switched it on for a user who may not."""
    try:
        _run("loginctl", "--no-ask-password", "enable-linger")
    except DaemonError:
        with suppress(DaemonError):
            return _run("loginctl", "show-user", str(os.getuid()), "--property=Linger", "--value").strip() == "yes"
        return False
    return True


def _quoted(word: str) -> str:
    """One word of a unit file, in which nothing is expanded."""
    escaped = re.sub(r'["\\\x00-\x1f]', lambda found: f"\\x{ord(found[0]):02x}", word)
    return f'"{escaped.replace("%", "%%")}"'


def _path() -> Path:
    return user_config_path("systemd") / "user" / NAME


def _systemctl(*arguments: str) -> None:
    _run("systemctl", "--user", *arguments)


def _run(*command: str) -> str:
    try:
        return subprocess.run(command, check=True, capture_output=True, errors="replace", timeout=900).stdout
    except FileNotFoundError:
        message = f"There is no {command[0]} on this machine. Run `sideclaw serve` under its own supervisor."
        raise DaemonError(Code.SERVICE_FAILED, message) from None
    except subprocess.SubprocessError as error:
        said = getattr(error, "stderr", None) or "no answer"
        fix = f"Run it from a login session, and see `{journal_command()}`"
        raise DaemonError(Code.SERVICE_FAILED, f"`{' '.join(command)}` failed: {said.strip()} {fix}.") from None
