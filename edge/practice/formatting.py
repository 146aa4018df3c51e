"""Fields that format their text. A field keeps the keys that it takes, and shows them in its own way."""

import re
import textwrap
from collections.abc import Callable

_LAYOUTS: dict[str, Callable[[str], str]] = {
    "capitals": str.upper,
    "sentence": lambda text: text[:1].upper() + text[1:],
    "code": lambda text: " ".join(textwrap.wrap(text.upper(), 4)),
    "money": lambda text: f"${float(f'0{text}'):,.2f}",
    "euros": lambda text: f"{float(f'0{text}'):,.2f}\u00a0€".translate(str.maketrans(",.", ".,")),
    "cents": lambda text: f"${int(text) / 100:,.2f}",
    "weight": lambda text: f"{text} kg",
}
_DECIMAL = ("money", "euros", "weight")
_MOST_DIGITS = 12


def typed_into(format: str, held: str, keys: str) -> str:
    """What a field keeps once it has been sent `keys`."""
    text = held + keys
    if format in _DECIMAL:
        whole, point, fraction = re.sub(r"[^0-9.]", "", text).partition(".")
        return whole[:_MOST_DIGITS] + point + fraction.replace(".", "")[:2]
    if format == "cents" or "_" in format:
        return re.sub(r"[^0-9]", "", text)[: format.count("_") or _MOST_DIGITS]
    return re.sub(r"[\W_]", "", text) if format == "code" else text


def laid_out(format: str, held: str) -> str:
    if not (format and held):
        return held
    if format in _LAYOUTS:
        return _LAYOUTS[format](held)
    digits = iter(held)
    return re.sub("_", lambda _: next(digits, "_"), format)
