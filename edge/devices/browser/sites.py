"""What an address says: which app it belongs to, and which of its pages it is."""

import re
from urllib.parse import SplitResult, urlsplit

from sideclaw.edge.devices.device import App
from sideclaw.edge.devices.local_domains import LOCAL_DOMAINS
from sideclaw.edge.errors import Code, DeviceError

_WORD = re.compile(r"[a-z][a-z_-]*")
_FILE = re.compile(r"([a-zA-Z][a-zA-Z_-]*\d{0,2})\.(?:html?|php|aspx?|jsp|cgi)")
_LOCAL_NAME = rf"[\w-]+|[\w.-]+(?:{'|'.join(map(re.escape, LOCAL_DOMAINS))})"
_LOCAL = re.compile(rf"([\d.]+|\[[\da-f:]+\]|{_LOCAL_NAME})(:\d+)?", re.IGNORECASE)


def address(typed: str) -> str:
    """The web address that a person means. Without a scheme it is https, but http for a machine at home."""
    typed = typed.strip()
    if not re.match(r"[a-zA-Z][a-zA-Z0-9+.-]*:(?!\d+(/|$))", typed):
        typed = f"{'http' if _LOCAL.fullmatch(typed.partition('/')[0]) else 'https'}://{typed}"
    if not site_of(typed):
        raise DeviceError(Code.BAD_ACTION, "The browser opens only web addresses. Give one with http:// or https://.")
    return typed.replace(" ", "%20")


def site_of(url: str) -> str:
    """The id of the app: the host without `www.`, and its port if that is unusual. "" for what is not on the web."""
    try:
        parts = urlsplit(url)
        host, port = (parts.hostname or "").removeprefix("www."), parts.port
        host = f"[{host}]" if ":" in host else host.encode("idna").decode()
    except ValueError:
        return ""
    if parts.scheme not in ("http", "https") or not host or re.search(r"\s", host):
        return ""
    return host if port in (None, 80, 443) else f"{host}:{port}"


def app_of(site: str) -> App:
    """`mail.example.com` is called "Mail Example"."""
    if ":" in site or not re.search("[a-z]", site):
        return App(site, site)
    words = re.sub(r"(\.(co|com|org|ac|gov))?\.[a-z]+$", "", site)
    return App(site, re.sub(r"[.-]", " ", words).title())


def page_of(url: str) -> str:
    """The page of a URL: its path, with `*` for what looks like a record's id, so that all orders are one page."""
    parts = urlsplit(url)
    steps = [each for each in f"{parts.path}/{_route(parts)}".split("/") if each]
    return "/" + "/".join(
        named[1] if (named := _FILE.fullmatch(e)) else e if _WORD.fullmatch(e) else "*" for e in steps
    )


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}/"


def _route(parts: SplitResult) -> str:
    """The route in the fragment, for sites that put their pages behind `#/`."""
    fragment = parts.fragment.removeprefix("!")
    return fragment.partition("?")[0] if fragment.startswith("/") else ""
