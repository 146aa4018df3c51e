"""Installs and removes the systemd user unit."""

import os
import re
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

from platformdirs import user_config_path

from sideclaw.daemon.errors import Code, DaemonError
from sideclaw.ipc.address import chosen_home

NAME = "sideclaw.service"
_PASSED_ON = (
    "ADBUTILS_ADB_PATH",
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
    try:
        _run("loginctl", "--no-ask-password", "enable-linger")
    except DaemonError:
        return path, False
    return path, True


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


def _quoted(word: str) -> str:
    """One word of a unit file, in which nothing is expanded."""
    escaped = re.sub(r'["\\\x00-\x1f]', lambda found: f"\\x{ord(found[0]):02x}", word)
    return f'"{escaped.replace("%", "%%")}"'


def _path() -> Path:
    return user_config_path("systemd") / "user" / NAME


def _systemctl(*arguments: str) -> None:
    _run("systemctl", "--user", *arguments)


def _run(*command: str) -> None:
    try:
        subprocess.run(command, check=True, capture_output=True, text=True, timeout=900)
    except FileNotFoundError:
        message = f"There is no {command[0]} on this machine. Run `sideclaw serve` under its own supervisor."
        raise DaemonError(Code.SERVICE_FAILED, message) from None
    except subprocess.SubprocessError as error:
        said = getattr(error, "stderr", None) or "no answer"
        fix = f"Run it from a login session, and see `journalctl --user -u {NAME}`"
        raise DaemonError(Code.SERVICE_FAILED, f"`{' '.join(command)}` failed: {said.strip()} {fix}.") from None
