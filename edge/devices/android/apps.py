"""The installed apps, and what a person would call them.

No stock command tells an app's label, so names come from the words in its package and its launcher's class, and
for a few apps from names.toml.
"""

import re
import tomllib
from collections import Counter
from importlib.resources import files

from sideclaw.edge.devices.device import App
from sideclaw.edge.devices.naming import Launcher, package_words


def parse_components(listing: str) -> list[str]:
    """The activities that `query-activities --brief` or `resolve-activity --brief` names, without the chooser."""
    found = re.findall(r"^\s*([\w.]+/[\w.$]+)\s*$", listing, re.MULTILINE)
    return [each for each in found if not each.startswith("android/")]


def parse_launchers(listing: str) -> list[Launcher]:
    """One for each app: its first."""
    components: dict[str, str] = {}
    for component in parse_components(listing):
        components.setdefault(component.partition("/")[0], component)
    uses = Counter(package_words(package)[-1] for package in components)
    known = tomllib.loads((files(__package__) / "names.toml").read_text("utf-8"))
    launchers = []
    for package, component in sorted(components.items()):
        *makers, product = package_words(package)
        name = " ".join([*makers[-1:], product] if uses[product] > 1 else [product])
        names = tuple(known.get(package, [name.replace("_", " ").title()]))
        launchers.append(Launcher(App(package, names[0]), component, names))
    return launchers
