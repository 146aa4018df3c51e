"""Starts Chromium, and runs Playwright on a thread of its own so that any thread may call it, with a deadline."""

import asyncio
import os
import re
import sys
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from pathlib import Path
from threading import Thread
from typing import TypeVar
from urllib.request import getproxies

from playwright.async_api import BrowserContext, Error, Playwright, ViewportSize, async_playwright

from sideclaw.edge.devices.browser import transient
from sideclaw.edge.devices.browser.settings import BrowserSettings, executable
from sideclaw.edge.devices.browser.user_data import place, prepare
from sideclaw.edge.devices.local_domains import LOCAL_DOMAINS
from sideclaw.edge.errors import Code, DeviceError

_FLAGS = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--disable-smooth-scrolling",
    "--no-first-run",
    "--no-pings",
)
_NEARBY = f"<local>,{','.join(LOCAL_DOMAINS)},10.0.0.0/8,172.16.0.0/12,192.168.0.0/16,100.64.0.0/10,fc00::/7"
"""The hosts of the local network, in Chromium's notation. It bypasses a proxy for loopback and link-local itself."""
T = TypeVar("T")


class BrowserLoop:
    def __init__(self, name: str) -> None:
        self._name, self._loop = name, asyncio.new_event_loop()
        self._thread = Thread(target=self._loop.run_forever, name=f"browser {name}", daemon=True)
        self._thread.start()

    def call(self, work: Callable[[], Awaitable[T]], seconds: float, failure: Code) -> T:
        async def timed() -> T:
            return await asyncio.wait_for(work(), seconds)

        try:
            running = asyncio.run_coroutine_threadsafe(call := timed(), self._loop)
        except RuntimeError:  # Another thread has just closed the loop.
            call.close()
            raise DeviceError(Code.OFFLINE, f"{self._name} has just been closed. Ask again.") from None
        try:
            return running.result(seconds + 5)
        except TimeoutError:
            message = f"The page in {self._name} does not answer. Wait, or close its site with `sideclaw act close`."
            raise DeviceError(failure, message) from None
        except Error:
            # Playwright's own message may quote typed text.
            message = f"The page in {self._name} went away or crashed. Look again, or open its site afresh."
            raise DeviceError(failure, message) from None

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


def environment() -> dict[str, str | float | bool]:
    """The environment for Chromium: the daemon's own, with the local network exempt from any proxy."""
    proxies = getproxies()
    direct = {"no_proxy": f"{_NEARBY},{proxies.get('no', '')}"} if proxies.keys() & {"http", "https", "all"} else {}
    return {**os.environ, **direct}


async def launch(stack: AsyncExitStack, settings: BrowserSettings, folder: Path) -> BrowserContext:
    """Start Chromium under the daemon's own restrictions, or outside them if it cannot start otherwise."""
    program = executable()
    prepare(profile := place(folder, program))
    try:
        playwright = await stack.enter_async_context(async_playwright())
    except Exception:  # Playwright raises a plain Exception when its own process dies.
        message = f"Playwright did not start. Run `{sys.executable} -m playwright --version` to see why."
        raise DeviceError(Code.NOT_INSTALLED, message) from None
    try:
        try:
            context = await _start(playwright, program, settings, profile)
        except Error:
            if not transient.would_help():
                raise
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with transient.launcher(program, folder) as script:
                context = await _start(playwright, str(script), settings, profile)
    except Error as error:
        raise DeviceError(Code.OFFLINE, f"Chromium did not start. {_remedy(error.message, program)}") from None
    stack.push_async_callback(context.close)
    return context


async def _start(playwright: Playwright, program: str, settings: BrowserSettings, profile: Path) -> BrowserContext:
    width, height = settings.size
    return await playwright.chromium.launch_persistent_context(
        profile,
        executable_path=program,
        env=environment(),
        headless=not settings.show,
        args=[*_FLAGS, f"--window-size={width},{height}"],
        # Chromium refuses to run its sandbox as root.
        chromium_sandbox=not (hasattr(os, "geteuid") and os.geteuid() == 0),
        viewport=None if settings.show else ViewportSize(width=width, height=height),
        no_viewport=settings.show,
        accept_downloads=False,
        # The daemon closes the browser itself, so that its cookies are saved.
        handle_sigint=False,
        handle_sigterm=False,
        handle_sighup=False,
    )


def _remedy(log: str, path: str) -> str:
    if "XServer" in log or "Missing X server" in log:
        return "The daemon has no display for its window. Set DISPLAY, or pair without --show."
    if "sandboxing failed" in log or "No usable sandbox" in log:
        return "Its sandbox is not available. Install `chromium-sandbox`, or allow user namespaces."
    if re.search(r"Failed to connect to .*bus|not a snap cgroup", log):
        return "It needs your user's D-Bus. Install `dbus-user-session`, and reboot."
    return f"Run `{path} --headless --dump-dom about:blank` to see why."
