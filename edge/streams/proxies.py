"""Which servers are reached through `http_proxy`: none on this machine or its network."""

import socket
from base64 import b64encode
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

from sideclaw.edge.devices.local_domains import LOCAL_DOMAINS


@dataclass(frozen=True)
class Proxy:
    host: str
    port: int
    headers: dict[str, str] = field(repr=False)
    """Its login, if it has one."""


def proxy_for(host: str) -> Proxy | None:
    proxy = urlsplit(getproxies().get("http", ""))
    if proxy.scheme != "http" or not proxy.hostname or proxy_bypass(host) or _is_nearby(host):
        return None
    login = b64encode(unquote(f"{proxy.username}:{proxy.password or ''}").encode()).decode()
    return Proxy(proxy.hostname, proxy.port or 80, {"Proxy-Authorization": f"Basic {login}"} if proxy.username else {})


def _is_nearby(host: str) -> bool:
    name = host.lower().rstrip(".")
    if name.endswith(LOCAL_DOMAINS) or not {".", ":"} & set(name):
        return True
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return False  # Behind some proxies, only the proxy can look up a name on the internet.
    addresses = (ip_address(each[4][0]) for each in found)
    return any(not address.is_global or _is_on_link(address) for address in addresses)


def _is_on_link(address: IPv4Address | IPv6Address) -> bool:
    """Whether `address` is on this machine's own link, although it is public.

    A home's IPv6 addresses are public, as are a campus's IPv4 ones. Connecting a UDP socket sends nothing.
    """
    family = socket.AF_INET if address.version == 4 else socket.AF_INET6
    with suppress(OSError), socket.socket(family, socket.SOCK_DGRAM) as probe:
        # With this option, IPv4 refuses an address that needs a gateway. IPv6 ignores it, so there the /64 is compared.
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_DONTROUTE, 1)
        probe.connect((str(address), 9))
        return address.version == 4 or address in ip_network((probe.getsockname()[0], 64), strict=False)
    return False
