"""A real `sideclaw host` process, and a real llama.cpp server to put behind it."""

import json
import os
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from sideclaw.daemon.host.keyring import Keyring
from sideclaw.daemon.service.paths import Paths
from support.daemon import SIDECLAW

UNPROBED = ("--no-vision", "--context", "8192")
"""With both given the host asks its server nothing at the start, so no scripted answer is used up."""


@dataclass(frozen=True)
class RunningHost:
    process: subprocess.Popen
    home: Path
    address: str

    @property
    def keyring(self):
        return Keyring(Paths.of(self.home).host_keys)

    def kill(self):
        self.process.kill()
        self.process.wait()


@contextmanager
def host_process(home, url, options=UNPROBED, *, model="big", listen="127.0.0.1:0"):
    """`sideclaw host` in front of `url`, once it is ready. It keeps its keys in `home`, and logs to `home / "log"`.

    To bring a killed host back, give the same `home`, and its `address` as `listen`.
    """
    home.mkdir(exist_ok=True)
    command = [SIDECLAW, "host", "--url", url, "--model", model, "--listen", listen, *options, "--json"]
    with (home / "log").open("ab") as log:
        environment = os.environ | {"SIDECLAW_HOME": str(home)}
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, env=environment)
    try:
        ready = process.stdout.readline()
        assert b'"address"' in ready, ready.decode() + (home / "log").read_text()
        yield RunningHost(process, home, json.loads(ready)["address"])
    finally:
        process.terminate()
        process.communicate(timeout=60)


@contextmanager
def paired_host(client, home, url, options=UNPROBED, **settings):
    """A `host_process` that is the planner of `client`'s daemon."""
    with host_process(home, url, options, **settings) as host:
        client.pair_host(host.keyring.invite())
        yield host
