"""The moves that lead on from a page, each with the features that the ranker weighs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from sideclaw.daemon.agent.moves import Fill, GiveUp, Move, Scroll, TouchElement
from sideclaw.daemon.agent.page import Control, Role
from sideclaw.daemon.agent.page.labels import agreement
from sideclaw.daemon.agent.referee.choices import Choices
from sideclaw.daemon.agent.referee.evidence import aims_at
from sideclaw.daemon.agent.referee.matching import CLOSE, RELATED, closeness, cosines, leftover, share
from sideclaw.daemon.agent.referee.progress import GESTURES, WRITING, Progress
from sideclaw.daemon.agent.referee.steps import BACK
from sideclaw.daemon.agent.values import Kind, kind_of
from sideclaw.daemon.skills.intents import Act
from sideclaw.daemon.skills.layout import row_of
from sideclaw.daemon.skills.prompting import quoted

MAX_BEHIND = 80
"""How many of the labels that the app map has behind a control are compared."""
_COMMITTING = (Role.DELETE, Role.CLEAR, Role.CALL, Role.SHARE, Role.DRASTIC)
_ANSWERING = (Role.CONFIRM, Role.SEND, Role.CANCEL, Role.UP, Role.HANG_UP)
_LOOKING = (Role.MENU, Role.SETTINGS, Role.TAB, Role.SEARCH, Role.DETAILS, Role.HELP, Role.KEYPAD)


@dataclass(frozen=True)
class Candidate:
    move: Move
    reason: str
    features: Mapping[str, float]
    only_looks: bool = False
    """If it is wrong, it has cost a step and changed nothing."""


class Candidates:
    def __init__(self, progress: Progress, choices: Choices) -> None:
        self._progress, self._choices, self._page = progress, choices, progress.page

    def all(self) -> list[Candidate]:
        """Never empty: that nothing fits is a candidate too, and keeps a poor best from looking sure."""
        giving_up = Candidate(GiveUp("Nothing on this screen leads on."), "give up", {"give_up": 1})
        return [*self._taps(), *self._searches(), *self._detours(), giving_up]

    @cached_property
    def _phase(self) -> str:
        """What the run is after. The worth of a menu, a tab or a scroll depends on it."""
        progress, act = self._progress, self._progress.act
        if not progress.at_item:
            return (
                "address"
                if kind_of(progress.item) in (Kind.PHONE, Kind.EMAIL, Kind.NUMBER) and act in (*WRITING, Act.CALL)
                else "item"
            )
        if act in GESTURES:
            return "touch"
        if act in (Act.CREATE, Act.SEARCH, Act.TYPE, Act.CALL, *WRITING) or (
            progress.item and act in (Act.DELETE, Act.CHANGE)
        ):
            return "form" if progress.did(Role.CREATE, Role.EDIT, Role.COMPOSE) else "action"
        if progress.in_settings:
            return "settings"
        return (
            "preference"
            if act in (Act.SWITCH, Act.CHOOSE, Act.CHANGE) and not progress.item
            else "page"
            if act is Act.SHOW
            else "command"
        )

    @cached_property
    def _wanted_roles(self) -> tuple[Role, ...]:
        """Those of the buttons that usually come next for this act."""
        progress, act = self._progress, self._progress.act
        if self._phase == "form":
            return ()
        if not progress.at_item:
            return (
                (Role.KEYPAD,)
                if self._phase == "address" and act is Act.CALL
                else (Role.COMPOSE, Role.CREATE)
                if act in WRITING
                else ()
            )
        renames = any(progress.purposes(name)["title"] > RELATED for name in self._choices.pending_values)
        return {
            Act.CREATE: (Role.CREATE, Role.COMPOSE),
            Act.CHANGE: (Role.EDIT, Role.RENAME) if renames else (Role.EDIT,),
            Act.DELETE: (Role.DELETE,) if progress.item else (Role.DELETE, Role.CLEAR),
            Act.SEARCH: (Role.SEARCH,),
            Act.CALL: (Role.CALL,),
            **dict.fromkeys(WRITING, (Role.COMPOSE,)),
        }.get(act, ())

    def _may_touch(self, control: Control) -> bool:
        """Whatever its score, nothing is touched that would do harm which was not asked for."""
        progress, role = self._progress, control.role
        if progress.act in GESTURES:
            return role not in _COMMITTING or aims_at(progress, control) >= CLOSE
        if control.element.editable or role in (Role.SWITCH, Role.OPTION) or control.on:
            return False
        if role in _ANSWERING or control is self._page.confirmer:
            return progress.act is Act.OTHER and not self._choices.pending_values and aims_at(progress, control) >= 0.7
        if role not in _COMMITTING:
            return True
        if progress.act is Act.SHOW:
            return (
                share(progress.topic, control.label) > CLOSE < share(control.label, progress.topic) and control.listed
            )
        asked = (
            role in self._wanted_roles
            or progress.topic_roles.get(role, 0) > RELATED
            or aims_at(progress, control) >= CLOSE
        )
        if not progress.item:
            # With no name to go by, the topic must say what it falls on.
            said = max(share(progress.topic, f"{control.label} {progress.setting}"), aims_at(progress, control))
            strayed = any(
                e.touched and e.touched.listed and aims_at(progress, e.touched) < RELATED for e in progress.touches
            )
            return (
                asked
                and said >= 0.6
                and (progress.in_settings or not strayed)
                and (role is not Role.CLEAR or progress.act is not Act.DELETE or aims_at(progress, control) >= 0.6)
            )
        row, screen = row_of(control.receiver, self._page.screen), self._page.screen
        rows = [row_of(each.receiver, screen) for each in progress.rows(self._page)]
        twins = sum(each.key == control.key for each in self._page.controls) > 1
        return asked and (row is not None and row in rows if twins else progress.at_item)

    def _taps(self) -> Iterator[Candidate]:
        progress, page, phase, meaning = self._progress, self._page, self._phase, self._progress.meaning
        controls = [each for each in page.controls if self._may_touch(each)]
        options = " ".join(self._choices.pending_options)
        fields = (
            " ".join(self._choices.pending_values) if progress.act in (Act.CHANGE, Act.OTHER) or phase == "form" else ""
        )
        topic = f"{progress.topic} {leftover(fields, progress.topic)}".strip()
        touched = [step.touched for step in progress.touches if step.touched]
        rest = leftover(topic, " ".join([progress.app_name, *(each.caption for each in touched)]))
        captions, details = [each.caption for each in controls], [each.detail for each in controls]
        by_topic, by_rest, by_task, by_option = (
            cosines(meaning, each, captions) for each in (topic, rest, progress.intent.task, options)
        )
        detail_topic, detail_option = (cosines(meaning, each, details) for each in (topic, options))
        # Beside an item or a value, the topic only says what kind of thing it is.
        side = "kind" if phase in ("item", "address", "action") else "topic"
        for at, control in enumerate(controls):
            label, role = control.caption, control.role
            around = f"{label} {control.detail} {control.name} {page.section(control)}"
            wanted = sum(control.chances.get(each, 0) for each in self._wanted_roles)
            agreed = agreement(progress.topic_roles, control.chances)
            features = {
                f"{side}.cosine": by_topic[at],
                f"{side}.cosine_high": max(0, by_topic[at] - RELATED),
                f"{side}.cosine_rest": by_rest[at],
                f"{side}.said": share(label, f"{topic} {options}"),
                f"{side}.says_rest": share(rest, label),
                f"{side}.around": share(rest, around),
                f"{side}.detail": max(0, detail_topic[at] - 0.2),
                f"{side}.role": agreed,
                "task.cosine": by_task[at],
                "task.said": share(label, progress.intent.task),
                "option.cosine": max(0, by_option[at] - 0.2),
                "option.like_detail": max(0, detail_option[at] - 0.2),
                "option.drop_down": bool(options) and control.drops_down,
                "item.words": 0
                if progress.at_item or progress.act is not Act.SHOW
                else share(progress.item, f"{label} {control.detail}"),
                f"wanted_role.{'seeking' if not progress.at_item else 'there'}": wanted,
                "other_role": role not in (*_LOOKING, Role.PLAIN) and max(wanted, agreed) < RELATED,
                "again": any(each.key == control.key for each in touched),
                "unlabelled": not control.label,
                f"{role if role in (Role.MENU, Role.SETTINGS, Role.TAB, Role.SEARCH) else 'row' if control.listed else 'button'}.{phase}": 1,
                **self._by_map(control, rest or topic if side == "topic" else progress.item or topic),
            }
            if (
                not progress.at_item
                and progress.act is not Act.SHOW
                and (control.listed or share(progress.item, control.detail) == 1)
                and not progress.in_settings
                and progress.act in (*WRITING, Act.CALL, Act.DELETE)
            ):
                continue
            only_looks = role in _LOOKING or (
                progress.in_settings
                and role is Role.PLAIN
                and not page.is_dialog
                and not control.receiver.kind.endswith("Button")
            )
            move = TouchElement(
                control.element, GESTURES.get(progress.act, "tap") if aims_at(progress, control) >= RELATED else "tap"
            )
            yield Candidate(
                move, f"tap {quoted(label, 40)}" if label else "tap an unlabelled icon", features, only_looks
            )

    def _by_map(self, control: Control, phrase: str) -> dict[str, float]:
        if not (labels := self._progress.situation.behind.get(control.receiver.index)):
            return {}
        nearest = sorted(labels, key=lambda each: -share(phrase, each))[:MAX_BEHIND]
        return {"map.known": 1, "map.close": max(0, max(closeness(self._progress.meaning, phrase, nearest)) - RELATED)}

    def _searches(self) -> Iterator[Candidate]:
        progress = self._progress
        queries = [
            text
            for name, text in self._choices.pending_values.items()
            if progress.act is Act.SEARCH or progress.purposes(name)["search"] > RELATED
        ]
        fields = [each for each in self._page.having(Role.SEARCH) if each.element.editable]
        if progress.did(Role.SEARCH) and not fields:
            fields = [each for each in self._page.having(Role.FIELD) if each.element.focused]
        for field in fields[:1]:
            for query in queries[:1]:
                yield Candidate(Fill(field.element, query), f"search for {quoted(query, 40)}", {"query": 1}, True)
            if not (queries or progress.at_item or progress.item in progress.typed):
                features = {"look_up": 1, "look_up.opened": progress.did(Role.SEARCH)}
                yield Candidate(
                    Fill(field.element, progress.item), f"look up {quoted(progress.item, 40)}", features, True
                )

    def _detours(self) -> Iterator[Candidate]:
        progress, page, phase = self._progress, self._page, self._phase
        if page.scroller and (way := progress.unexplored):
            features = {f"scroll.{phase}": 1, "scroll.dialog": page.is_dialog, "scroll.up": way == "up"}
            yield Candidate(Scroll(page.scroller, way), f"scroll {way}", features, True)
        led_here = [step for step in progress.touches if step.moved][-1:]
        if progress.unsaved or not (page.is_dialog or page.having(Role.UP)) or progress.act in GESTURES:
            return
        if led_here and (control := led_here[0].touched):
            promise = (
                0.5
                if control.role in _LOOKING
                else max(aims_at(progress, control), bool(progress.item) and progress.at_item)
            )
            features = {"back.dialog" if page.is_dialog else "back.page": 1, "back.promise": promise}
        else:
            features = {"back.found_dialog" if page.is_dialog else "back.found_page": 1}
        yield Candidate(BACK, "go back", features, True)
