"""Where a daemon's sockets are."""

import os
from dataclasses import dataclass
from pathlib import Path

import zmq
from platformdirs import user_state_path

from sideclaw.ipc.errors import SideclawError


def chosen_home() -> Path | None:
    """The folder that SIDECLAW_HOME names, or None where XDG decides."""
    home = os.environ.get("SIDECLAW_HOME")
    return Path(home).expanduser().resolve() if home else None


@dataclass(frozen=True)
class Address:
    folder: Path

    @classmethod
    def of(cls, home: Path | None) -> "Address":
        # Not XDG_RUNTIME_DIR: cron and sudo leave it unset, and their clients must find the same daemon.
        address = cls((home or user_state_path("sideclaw")) / "run")
        if len(os.fsencode(address.requests)) > zmq.IPC_PATH_MAX_LEN:
            raise SideclawError(
                "bad_config",
                f"{address.requests} is too long for a socket (over {zmq.IPC_PATH_MAX_LEN} bytes). "
                "Set SIDECLAW_HOME to a shorter path.",
            )
        return address

    @property
    def requests(self) -> Path:
        return self.folder / "requests.sock"

    @property
    def events(self) -> Path:
        return self.folder / "events.sock"
