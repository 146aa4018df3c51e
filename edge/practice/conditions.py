"""The states and faults that a real phone can be found in."""

from dataclasses import dataclass
from typing import Literal

PANEL = (720, 1600)
DISPLAY_IDS = ("4619827259835644672", "4619827551948147201")


@dataclass(frozen=True)
class Conditions:
    """docs/practice-phone.md says what each one does."""

    offline: bool = False
    unauthorised: bool = False
    unpaired: bool = False
    silent: bool = False
    announced: bool = False
    stock_only: bool = False
    other_automation: bool = False
    asleep: bool = False
    locked: bool = False
    pin: str = "1234"
    compose_keyguard: bool = False
    sims: tuple[str, ...] = ("LOADED",)
    no_sim_property: bool = False
    secure: bool = False
    call: Literal["", "ringing", "phone", "app"] = ""
    playing: bool = False
    keyboard: bool = True
    button_bar: bool = False
    heads_up_seconds: float = 5
    rotation: int = 0
    size_override: tuple[int, int] | None = None
    foldable: bool = False
    folded: bool = False
    input_refused: bool = False
    dump_fails: bool = False
    capture_fails: bool = False
    apps_crash: bool = False
    drop_letter: bool = False
    no_dead_keys: bool = False
    transition_seconds: float = 0
    loading_seconds: float = 0
    toast_seconds: float = 2
    no_screenrecord: bool = False
    record_seconds: float | None = None
    api_level: int = 34
    language: str = "en-US"
    unreadable_apks: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.rotation not in range(4):
            raise ValueError("rotation is in quarter turns, from 0 to 3.")
        if not all(200 <= side <= 4096 for side in self.natural_size):
            raise ValueError("Each side of size_override must be from 200 to 4096 pixels.")

    @property
    def sim_locked(self) -> bool:
        return not {"PIN_REQUIRED", "PUK_REQUIRED"}.isdisjoint(self.sims)

    @property
    def natural_size(self) -> tuple[int, int]:
        return self.size_override or PANEL

    @property
    def size(self) -> tuple[int, int]:
        """The space of touches, bounds and screenshots."""
        width, height = self.natural_size
        return (height, width) if self.rotation % 2 else (width, height)

    @property
    def scale(self) -> float:
        """Pixels to a layout unit. The screen's short side is always as many units as the panel's is pixels."""
        return min(self.natural_size) / min(PANEL)

    @property
    def displays(self) -> tuple[str, ...]:
        """Physical ids. Captures use the first unless told otherwise."""
        return DISPLAY_IDS if self.foldable else DISPLAY_IDS[:1]

    @property
    def lit_display(self) -> str:
        return self.displays[0 if self.folded else -1]
