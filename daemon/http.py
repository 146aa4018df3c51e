"""The HTTP client for a webhook or a tool server."""

import asyncio

import httpx2

from sideclaw.models.network import bypasses_proxy


async def discreet_client(url: httpx2.URL) -> httpx2.AsyncClient:
    """It uses the environment's proxy only for HTTPS, which that cannot read, and only beyond this network.

    It has no time limit: its callers have their own.
    """
    direct = url.scheme != "https" or await asyncio.to_thread(bypasses_proxy, url.host)
    # Unlike `trust_env`, a transport of its own leaves the certificates that the environment names in force.
    return httpx2.AsyncClient(timeout=None, transport=httpx2.AsyncHTTPTransport() if direct else None)
