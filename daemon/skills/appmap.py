"""The pages seen in an app, and which tap leads from one to another. Pure; this is also its form in an export."""

from collections.abc import Collection, Iterator, Sequence
from typing import Self

from pydantic import Field, model_validator

from sideclaw.daemon.skills.layout import front, is_dialog, list_of, name_of, title_of
from sideclaw.daemon.skills.routine import Part, Selector, Text
from sideclaw.daemon.skills.selectors import find
from sideclaw.edge.devices.screen import Screen

MAX_PAGES = 500
MAX_LABELS = 150
MAX_WAYS = 100
_LABEL_CHARACTERS = 80
_ALIKE = 0.6
_DEPTH = 3


class Way(Part):
    target: Selector
    to: int = Field(ge=0)
    """The number of a page, from 0."""


class Page(Part):
    activity: Text
    dialog: bool = False
    marks: tuple[Text, ...] = Field(max_length=MAX_LABELS)
    """What tells it from the activity's other pages."""
    labels: tuple[Text, ...] = Field(default=(), max_length=MAX_LABELS)
    """What can be touched on it."""
    ways: tuple[Way, ...] = Field(default=(), max_length=MAX_WAYS)


class AppMap(Part):
    app: Text = Field(min_length=1)
    pages: tuple[Page, ...] = Field(default=(), max_length=MAX_PAGES)

    @model_validator(mode="after")
    def _ways_lead_somewhere(self) -> Self:
        if any(way.to >= len(self.pages) for page in self.pages for way in page.ways):
            raise ValueError("a way leads to a page that is not among the `pages`")
        return self

    def place(self, page: Page) -> int | None:
        """The number of the known page that `page` is another sight of."""
        overlaps = [_overlap(page, known) for known in self.pages]
        return overlaps.index(max(overlaps)) if overlaps and max(overlaps) >= _ALIKE else None

    def with_page(self, page: Page, at: int | None = None) -> tuple["AppMap", int | None]:
        """The map with `page` in it, and its number there; None once the map is full."""
        number, pages = self.place(page) if at is None else at, list(self.pages)
        if number is not None:
            labels = tuple(dict.fromkeys([*page.labels, *pages[number].labels]))[:MAX_LABELS]
            pages[number] = pages[number].model_copy(update={"labels": labels})
        elif len(pages) < MAX_PAGES:
            number = len(pages)
            pages.append(page.model_copy(update={"ways": ()}))
        return self.model_copy(update={"pages": tuple(pages)}), number

    def with_way(self, origin: int, way: Way) -> "AppMap":
        page = self.pages[origin]
        ways = (way, *(each for each in page.ways if each.target != way.target))[:MAX_WAYS]
        pages = (*self.pages[:origin], page.model_copy(update={"ways": ways}), *self.pages[origin + 1 :])
        return self.model_copy(update={"pages": pages})

    def joined(self, other: "AppMap") -> "AppMap":
        whole, numbers = self, []
        for page in other.pages:
            whole, number = whole.with_page(page)
            numbers.append(number)
        for page, origin in zip(other.pages, numbers, strict=True):
            for way in reversed(page.ways):
                if origin is not None and (to := numbers[way.to]) is not None:
                    whole = whole.with_way(origin, Way(target=way.target, to=to))
        return whole

    def without(self, numbers: Collection[int]) -> "AppMap":
        kept = {old: new for new, old in enumerate(n for n in range(len(self.pages)) if n not in numbers)}

        def ways(page: Page) -> tuple[Way, ...]:
            return tuple(Way(target=way.target, to=kept[way.to]) for way in page.ways if way.to in kept)

        pages = tuple(self.pages[number].model_copy(update={"ways": ways(self.pages[number])}) for number in kept)
        return self.model_copy(update={"pages": pages})

    def behind(self, screen: Screen) -> dict[int, list[str]]:
        """For an element's index, the labels that lie behind it, nearest first."""
        if (here := self.place(page_of(screen))) is None:
            return {}
        behind = {}
        for way in self.pages[here].ways:
            if len(found := find(way.target, screen, front(screen), {})) == 1:
                labels = (label for number in self._beyond(way.to, here) for label in self.pages[number].labels)
                behind[screen.receiver(found[0]).index] = list(dict.fromkeys(labels))
        return behind

    def along(self, screen: Screen, targets: Sequence[Selector]) -> list[Page]:
        """The pages that tapping `targets` in turn leads through, as far as that is known."""
        here, pages = self.place(page_of(screen)), []
        for target in targets:
            ways = self.pages[here].ways if here is not None else ()
            here = next(
                (way.to for way in ways if (way.target.id, way.target.label) == (target.id, target.label)), None
            )
            pages += [] if here is None else [self.pages[here]]
        return pages

    def _beyond(self, start: int, origin: int) -> Iterator[int]:
        """Ways that close a dialog lead back, and what lies there is not behind anything."""
        seen, level = {origin, start}, [start]
        for _ in range(_DEPTH):
            yield from level
            onward = (way.to for number in level for way in self.pages[number].ways)
            level = [number for number in dict.fromkeys(onward) if number not in seen]
            seen.update(level)


def page_of(screen: Screen) -> Page:
    dialog, window = is_dialog(screen), front(screen)
    controls = (each for each in window if each.touchable or each.checked is not None)
    rows = (
        each for each in window if each.parent is not None and list_of(each, screen) is screen.elements[each.parent]
    )
    titles = (each if each.editable else title_of(each, screen) for each in (*controls, *rows))
    labels = [name for each in titles if each and 0 < len(name := name_of(each)) <= _LABEL_CHARACTERS]
    # A page's lists and drawn parts hold its content, which changes. A menu is nothing but its list.
    fixed = [each for each in window if not each.from_pixels and (dialog or list_of(each, screen) is None)]
    words = (name_of(each)[:_LABEL_CHARACTERS] for each in fixed if dialog or not each.id or each.selected)
    marks = [*(f"#{each.id}" for each in fixed if each.id and (each.label or each.touchable)), *filter(None, words)]
    if heading := next((each for each in fixed if each.text and not each.editable), None):
        marks = [f"^{heading.text[:_LABEL_CHARACTERS]}", *marks]
    return Page(
        activity=screen.activity,
        dialog=dialog,
        marks=tuple(dict.fromkeys(marks))[:MAX_LABELS],
        labels=tuple(dict.fromkeys(labels))[:MAX_LABELS],
    )


def _overlap(one: Page, other: Page) -> float:
    if (one.activity, one.dialog) != (other.activity, other.dialog):
        return 0
    either = {*one.marks, *other.marks}
    return len(set(one.marks).intersection(other.marks)) / len(either) if either else 1
