"""Keeps the tests' multicast and broadcast off the machine's real interfaces."""

import ipaddress
import os
import socket

import pytest

# Set on import, so that it also holds for wider fixtures, and for every process that a test starts.
os.environ.update(ADB_EMU="0", ADB_MDNS="0", ADB_USB="0")


def _leaves_loopback(sender, address):
    try:
        target = ipaddress.ip_address(address[0].partition("%")[0])
    except (ValueError, TypeError, AttributeError):
        return address[0] == "<broadcast>"
    if target.version == 6:
        return target.is_multicast
    if target.is_multicast:
        return sender.getsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_IF, 4)[0] != 127
    return not target.is_loopback and bool(sender.getsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST))


@pytest.fixture(scope="session", autouse=True)
def no_real_multicast():
    """Such a packet is not sent. Libraries swallow errors, so the session fails at its end too."""
    stopped, send = [], socket.socket.sendto

    def guarded(sender, *arguments):
        if sender.family in (socket.AF_INET, socket.AF_INET6) and _leaves_loopback(sender, arguments[-1]):
            stopped.append(arguments[-1])
            raise PermissionError("Tests send no multicast beyond loopback.")
        return send(sender, *arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(socket.socket, "sendto", guarded)
        yield
    assert not stopped
