from contextlib import contextmanager
from threading import Event, Thread

import pytest

from sideclaw.daemon.host.keyring import Keyring
from sideclaw.daemon.host.relay import Relay
from sideclaw.ipc.channel.exchange import Exchange
from sideclaw.models.remote.endpoint import EndpointModel
from sideclaw.models.specs import EndpointSpec
from support.endpoint import stand_in_endpoint


@contextmanager
def _relaying(keyring, model):
    relay, stop = Relay(keyring, model), Event()
    with Exchange("127.0.0.1:0", keyring.own_secret(), relay.admits) as exchange:
        keyring.announce(exchange.address)
        thread = Thread(target=exchange.serve, args=(relay.handle, stop))
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()


@pytest.fixture
def keyring(tmp_path):
    return Keyring(tmp_path / "host")


@pytest.fixture
def server(keyring):
    """A stand-in server, behind a host that runs on a thread of this process and keeps its keys in `keyring`."""
    with stand_in_endpoint() as server:
        model = EndpointModel(EndpointSpec(server.url, "big", "sk-the-hosts-own", vision=True))
        with _relaying(keyring, model):
            yield server
