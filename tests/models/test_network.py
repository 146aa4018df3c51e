import asyncio

import httpx2
import pytest

from sideclaw.daemon.http import discreet_client
from sideclaw.models import network
from sideclaw.models.chat import Caller, Message
from sideclaw.models.errors import ModelError
from sideclaw.models.network import is_nearby
from sideclaw.models.remote.endpoint import EndpointModel
from sideclaw.models.specs import EndpointSpec
from sideclaw.models.store import Store
from support.endpoint import stand_in_endpoint

HELLO = [Message("user", "Hello")]
NAMES = {"gpu.example": ["192.168.1.9"], "box.tail.example": ["100.101.2.3"], "cloud.example": ["203.0.113.9"]}


def resolve(name):
    if name not in NAMES:
        raise OSError
    return NAMES[name]


@pytest.fixture(params=["http_proxy", "ALL_PROXY"])
def proxy(request, monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with stand_in_endpoint("By proxy") as proxy:
        for name in (request.param, "https_proxy"):
            monkeypatch.setenv(name, proxy.url.removesuffix("/v1"))
        yield proxy


@pytest.fixture
def far_away(monkeypatch):
    """Loopback stands in for a cloud."""
    monkeypatch.setattr(network, "is_nearby", lambda host: False)


def test_this_machine_and_its_network_are_told_from_the_rest():
    addresses = "127.8.0.1 ::1 0.0.0.0 10.1.2.3 172.31.0.1 192.168.0.9 169.254.7.7 100.64.0.1 fd7a::1 fe80::1%eth0"
    names = "::ffff:10.0.0.1 localhost desktop Pi.LOCAL. nas.home.arpa gpu.example box.tail.example"
    far = "203.0.113.9 172.32.0.1 100.128.0.1 198.18.0.5 2001:db8::1 cloud.example unknown.example local.example"
    assert [host for host in f"{addresses} {names}".split() if not is_nearby(host, resolve)] == []
    assert [host for host in far.split() if is_nearby(host, resolve)] == []


def test_a_public_ipv6_address_with_this_machines_prefix_is_on_its_network(monkeypatch, tmp_path):
    (table := tmp_path / "if_inet6").write_text("20010db8000000010000000000000005 02 40 00 00     eth0\n")
    monkeypatch.setattr(network, "_OWN_IPV6", table)
    assert (is_nearby("2001:db8:0:1::9"), is_nearby("2001:db8:0:2::9")) == (True, False)


def test_a_server_on_this_machine_is_reached_directly(proxy):
    with stand_in_endpoint("Directly") as server:
        assert EndpointModel(EndpointSpec(server.url, "big")).complete(HELLO, Caller()).text == "Directly"
    assert not proxy.requests


def test_a_cloud_is_reached_through_the_proxy(proxy, far_away):
    with stand_in_endpoint("Directly") as server:
        assert EndpointModel(EndpointSpec(server.url, "big")).complete(HELLO, Caller()).text == "By proxy"


def test_a_proxy_that_is_not_valid_is_named_as_the_cause(monkeypatch, far_away):
    monkeypatch.setenv("all_proxy", "gopher://127.0.0.1:1")
    with stand_in_endpoint() as server, pytest.raises(ModelError, match="proxy in the environment"):
        EndpointModel(EndpointSpec(server.url, "big")).complete(HELLO, Caller())


def test_a_mirror_on_this_machine_is_reached_directly(proxy, hub, tmp_path):
    hub.files["owner/repo/tiny.gguf"] = b"GGUF"
    Store(tmp_path).pull("owner/repo/tiny.gguf", lambda progress: None)
    assert len(hub.downloads) == 1


@pytest.mark.parametrize(
    ("url", "proxied"), [("https://10.0.0.9", 0), ("http://203.0.113.9", 0), ("https://203.0.113.9", 1)]
)
def test_a_webhook_or_tool_server_has_the_proxy_only_for_https_beyond_this_network(proxy, url, proxied):
    client = asyncio.run(discreet_client(httpx2.URL(url)))
    assert (client._transport_for_url(httpx2.URL(url)) is not client._transport) == proxied
