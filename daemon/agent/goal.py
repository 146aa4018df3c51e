"""A run's goal, and how far it has got. All of it is stored with the run, which may have to resume."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto

from pydantic import TypeAdapter

from sideclaw.daemon.agent.guard.commit import UNSPECIFIED, Commitment
from sideclaw.daemon.agent.guard.risk import Risk
from sideclaw.daemon.agent.guard.titles import is_address
from sideclaw.daemon.bank import plans
from sideclaw.daemon.bank.bank import Bank
from sideclaw.daemon.skills.intents import (
    DEVICELESS,
    LOOKING,
    Act,
    Intent,
    Place,
    describe,
    summary,
    with_slots_in_words,
)
from sideclaw.daemon.skills.library import Skill
from sideclaw.daemon.skills.routine import TOUCHES, Parameter, Routine, is_item_name
from sideclaw.daemon.skills.templates import slot
from sideclaw.daemon.text.kinds import Kind

COMMITTING = {Act.SEND: Risk.SEND, Act.DRAFT: Risk.SEND, Act.CALL: Risk.CALL, Act.DELETE: Risk.DELETE}


def foreign_risks(intent: Intent) -> frozenset[Risk]:
    """The risks of the committing acts other than the intent's own, such as deleting in an intent to send."""
    return frozenset(kind for act, kind in COMMITTING.items() if act not in (Act.DRAFT, intent.act))


class GoalAuthor(StrEnum):
    """Who read the request."""

    SKILL = auto()
    LOCAL = auto()
    HOST = auto()
    RULES = auto()
    """No longer used, but runs that 0.1.0 stored have it."""


class IntentState(StrEnum):
    PLANNED = auto()
    ACTING = auto()
    DONE = auto()
    FAILED = auto()
    SKIPPED = auto()
    """The intent's condition did not hold."""
    SCHEDULED = auto()


@dataclass
class IntentRun:
    """One intent of a goal, with its progress in this run. The goal calls these its stages."""

    subtask: Intent
    author: GoalAuthor
    state: IntentState = IntentState.PLANNED
    first_step: int = 0
    """The number that its first step has, or would have had. 0 until it begins."""
    inherited: list[str] = field(default_factory=list)
    """The names that were on the blackboard when it began."""
    places: dict[str, Place] = field(default_factory=dict)
    line: int | None = None
    """For one turn of a loop, the index of its line in the list."""
    names: list[str] = field(default_factory=list)
    """The plan's parameter values that occur in this intent's sentence, where that sentence has not been read."""
    met_in: str = ""
    """The app in which the intent was met."""

    @property
    def as_met(self) -> Intent:
        """The intent with the app and output places that this run found, which a later run need not look for."""
        intent = self.subtask
        outputs = tuple(each.model_copy(update={"place": self.places.get(each.name)}) for each in intent.outputs)
        return intent.model_copy(update={"outputs": outputs, "app": intent.app or (self.met_in if outputs else "")})

    @property
    def words(self) -> str:
        return with_slots_in_words(describe(self.subtask, whole=True))


@dataclass
class RoutineAttempt:
    """The routine that the current intent follows, and how that has gone."""

    skill: int
    version: int
    arguments: dict[str, str] = field(default_factory=dict)
    changes: int = 0
    """How many of the arguments are new to the routine."""
    by_meaning: bool = False
    """The routine was matched by meaning, since none of its sentences has these words."""
    flipped: bool = False
    """The routine's switch is to be set the opposite way to how it was learned."""
    arrived: bool = False
    broke: str = ""
    """Why the routine stopped. Empty if it has not."""
    broke_at: int = 0
    broke_after: int = 0
    """How many moves had been made when it stopped."""
    commitment: Commitment = UNSPECIFIED
    """What the guard checks commits against, where the request has not been read."""
    short_names: list[str] = field(default_factory=list)

    @staticmethod
    def of(skill: Skill, arguments: dict[str, str], changes: int) -> "RoutineAttempt":
        given = [(each, arguments[each.name]) for each in skill.routine.parameters if each.name in arguments]
        kind = next((risk for risk in COMMITTING.values() if risk in skill.routine.risks), None)
        # The act that a routine was learned for decides: if that commits nothing, the routine has no kind of
        # commitment.
        kind = kind if skill.routine.act in (None, *COMMITTING) else None
        given = [(each, text) for each, text in given if each.type is not Kind.DATETIME]
        subjects = [text for each, text in given if _is_subject(each, text, skill.routine)]
        contents = [text for each, text in given if kind is Risk.SEND and each.typed and text not in subjects]
        commitment = Commitment(kind, tuple(subjects), tuple(contents))
        short_names = [text for each, text in given if each.short]
        return RoutineAttempt(
            skill.id, skill.version, arguments, changes, commitment=commitment, short_names=short_names
        )


def _is_subject(parameter: Parameter, value: str, routine: Routine) -> bool:
    """Whether a value is the recipient or item that the routine commits something on, judging by the routine's steps.

    A typed value is one if, up to the first commit, it picks a row or is a page's heading. So is a phone number or
    email address, unless the routine only deletes, which reaches nobody. Any other typed text is content.
    """
    if not parameter.typed:
        return is_item_name(parameter.name)
    kinds, own = set(COMMITTING.values()), slot(parameter.name)
    way = routine.steps[: next((n + 1 for n, step in enumerate(routine.steps) if kinds & set(step.risks)), 0)]
    picks = [text for e in way if e.target and e.verb in TOUCHES for text in (e.target.label, e.target.near)]
    if own in picks:
        return True
    if Risk.SEND in routine.risks or Risk.CALL in routine.risks:
        return is_address(value)
    headings = [fact.element.label for step in way if step.contract for fact in step.contract.required]
    return own in headings or (is_address(value) and Risk.DELETE not in routine.risks)


@dataclass
class Goal:
    stages: list[IntentRun] = field(default_factory=list)
    doubt: str = ""
    """What the person must be asked about the reading, before anything is done."""
    confirmed: bool = False
    """The person has been shown the request and its reading, and has approved."""
    unplaced: list[str] = field(default_factory=list)
    """The request's words that the doubt is about."""
    app_names: dict[str, str] = field(default_factory=dict)
    """The request's words for each app that it names, by the app's handle."""
    plan: int | None = None
    """The stored plan that the stages came from, or were kept as."""
    said: list[str] = field(default_factory=list)
    """The request that this one carries on from."""
    general: bool = True
    """Whether the request would mean the same another time, so that its reading may be kept as a plan."""
    origins: dict[str, str] = field(default_factory=dict)
    """For each value that was found, where it came from, in words."""
    apps: set[str] = field(default_factory=set)
    sources: set[str] = field(default_factory=set)
    """The apps and sources that the found values came from."""
    spent_risks: set[str] = field(default_factory=set)
    """The kinds of risky action that were taken before the host found another way. Each needs a new approval."""
    redone: int = 0
    """How many moves were abandoned in order to begin an intent again."""
    matched: bool = False
    """Whether a routine has been looked for already for the current intent."""
    attempt: RoutineAttempt | None = None
    helped: bool = False
    """The current intent's steps are not enough to learn from, as when the person took one by hand."""
    trusted: list[int] = field(default_factory=list)
    """The routines that this run learned, repaired or followed to their end."""
    answers: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    """What the person is to be told at the end, such as the schedule that was made."""

    @property
    def current(self) -> IntentRun | None:
        return next((each for each in self.stages if each.state in (IntentState.PLANNED, IntentState.ACTING)), None)

    @property
    def summary(self) -> list[str]:
        return summary([each.subtask for each in self.stages if each.line is None])

    @property
    def needs_device(self) -> bool:
        """Whether any intent that is still due now needs the device."""
        left = (each.subtask for each in self.stages if each.state in (IntentState.PLANNED, IntentState.ACTING))
        return any(each.needs_device and not each.later for each in left)

    @property
    def only_looks(self) -> bool:
        """Whether the goal is known to change nothing and to schedule nothing."""
        return all(each.subtask.act in LOOKING | DEVICELESS and not each.subtask.later for each in self.stages)

    @property
    def sends(self) -> bool:
        """Whether the current intent, or else the last one that was begun, writes a message."""
        stage = self.current or next((each for each in reversed(self.stages) if each.first_step), None)
        return stage is not None and self.commitment(stage.subtask, {}).kind is Risk.SEND

    def commitment(self, intent: Intent, answers: Mapping[str, str]) -> Commitment:
        """Whom and what `intent` is about. `answers` are the person's replies to questions about missing values."""
        if intent.act is None:
            return self.attempt.commitment if self.attempt else UNSPECIFIED
        kind = COMMITTING.get(intent.act)
        subject = intent.item or (answers.get("recipient", "") if kind else "")
        texts = [intent.arguments.get("text") or answers.get("message"), intent.arguments.get("subject")]
        return Commitment(kind, (subject,) if subject else (), tuple(filter(None, texts)) if kind is Risk.SEND else ())

    def begin_afresh(self) -> None:
        """Forget the progress of the current intent."""
        self.matched, self.attempt, self.helped = False, None, False

    def save(self, bank: Bank, run: int) -> None:
        wordless = replace(self, attempt=None, answers=[])
        plans.set_goal(bank, run, _JSON.dump_json(self).decode(), _JSON.dump_json(wordless).decode())

    @staticmethod
    def load(bank: Bank, run: int) -> "Goal":
        stored = plans.goal(bank, run)
        return _JSON.validate_json(stored) if stored else Goal()


_JSON = TypeAdapter(Goal)
