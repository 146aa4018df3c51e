"""What an intent that has ended teaches, with no model: the app map, counters, and a routine mined or repaired.

No routine comes of an intent in which the person helped by hand, a remembered fact was typed, a host worked the answer
out, or a day was picked that the request does not state. Nor does one come of a setting that was already right or was
to be toggled, of a recipient's page that was already open under another name, or of one bare action. The reading is
then kept as a plan where it can be.
"""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise, takewhile

from sideclaw.daemon.agent.goal import Goal, IntentRun, RoutineAttempt
from sideclaw.daemon.agent.guard.gateway import Gateway
from sideclaw.daemon.agent.guard.risk import Risk
from sideclaw.daemon.agent.learning.mining import lesson_of, options_picked, repeatable, with_searches
from sideclaw.daemon.agent.learning.short_names import shortened, with_short_names
from sideclaw.daemon.agent.learning.transitions import transitions_of
from sideclaw.daemon.agent.means import Means
from sideclaw.daemon.agent.moves import Done, Fill, Past, Perform, Read, Scroll, TouchElement, Wait
from sideclaw.daemon.agent.referee.citations import Citation
from sideclaw.daemon.skills.deriving import Deriver
from sideclaw.daemon.skills.intents import LINE, Act, describe, with_slots_in_words
from sideclaw.daemon.skills.layout import front, is_radio
from sideclaw.daemon.skills.learning import UnlearnableError, assemble, learn, repaired
from sideclaw.daemon.skills.library import Skill, SkillOrigin, SkillState
from sideclaw.daemon.skills.merging import loosened
from sideclaw.daemon.skills.parameters import reworded
from sideclaw.daemon.skills.replay import Replay
from sideclaw.daemon.skills.routine import Routine, Verb
from sideclaw.daemon.skills.selectors import find
from sideclaw.daemon.skills.templates import Arguments, fill, fold, names, slots
from sideclaw.daemon.text.kinds import Kind, kind_of
from sideclaw.edge.devices.actions import Key, Press
from sideclaw.edge.devices.screen import Screen
from sideclaw.edge.errors import DeviceError

log = logging.getLogger(__name__)


class Reflection:
    def __init__(
        self, means: Means, gateway: Gateway, goal: Goal, stage: IntentRun, end: Screen, report: Callable[[str], None]
    ) -> None:
        self._means, self._library, self._gateway, self._goal = means, means.library, gateway, goal
        history, self._report = gateway.journal.history(end), report
        self._transitions = transitions_of(history, end, gateway.judge)
        self._values = [each for each in gateway.journal.values if each.name != LINE]
        # A turn of a loop teaches what a request for that one item would.
        self._intent = stage.as_met.way.bound({e.name: e.text for e in gateway.journal.values if e.name == LINE})
        if stage.subtask.outputs:
            history, end = _way_to_the_page(history, end)
        self._is_unplaced = bool(stage.subtask.outputs) and not any(each.spots for each in stage.places.values())
        self._screens = [end, *(past.before for past in history)]
        self._end, self._history = (
            shortened(end, gateway.names),
            [with_short_names(each, gateway.names) for each in history],
        )

    def learn(self, replay: Replay | None, *, done: bool) -> None:
        self._means.atlas.chart(self._transitions)
        if attempt := self._goal.attempt:
            self._count(attempt, done)
        # An answer that a host worked out is in no step, so a routine would end without it.
        is_told = any(isinstance(past.move, Done) and past.move.answer for past in self._history)
        if done and not self._goal.helped and not is_told:
            # The intent is met, and stays so whether or not a routine comes of it.
            try:
                self._improve(attempt, replay) if attempt else self._mine()
            except (UnlearnableError, DeviceError) as error:
                log.info("run %d leaves no routine: %s", self._gateway.journal.run, error)

    def _count(self, attempt: RoutineAttempt, done: bool) -> None:
        if attempt.broke and (skill := self._unchanged(attempt)):
            is_sound = done or attempt.by_meaning or _picks_new_value(attempt, skill.routine)
            self._library.failed(skill.id, attempt.broke, at_fault=not is_sound)
        elif attempt.arrived:
            self._library.succeeded(attempt.skill)
        self._goal.trusted += [attempt.skill] if attempt.arrived else []

    def _improve(self, attempt: RoutineAttempt, replay: Replay | None) -> None:
        if (skill := self._unchanged(attempt)) is None:
            return
        values = {each.name: each.text for each in self._values}
        arguments = {e.name: values[e.value] for e in skill.routine.parameters if e.value in values} | attempt.arguments
        taken = {past.mark.step for past in self._history if past.mark and past.mark.step is not None}
        # Steps that were added to a routine with a picker would hold today's date or time.
        has_picker = any(step.verb is Verb.PICK for step in skill.routine.steps)
        # A routine that had to search may end on the results, where it otherwise would not.
        has_searched = any(isinstance(e.move, Fill) and e.mark and e.mark.step is None for e in self._history)
        is_apart = attempt.by_meaning or has_picker or has_searched
        if attempt.broke and (is_apart or _picks_new_value(attempt, skill.routine)):
            # The routine is not at fault. This intent gets its own, unless it skipped steps that another run may need.
            if len(taken) >= attempt.broke_at:
                self._mine()
        elif attempt.broke:
            self._repair(attempt, skill, arguments)
        elif attempt.by_meaning:
            known = skill.routine if attempt.flipped else self._with_wordings(skill.routine, attempt.arguments)
            if known != skill.routine:
                self._library.rewrite(skill.id, known)
            elif len(taken) == len(skill.routine.steps):
                self._mine()
        elif replay and (looser := loosened(skill.routine, replay.seen, arguments)) != skill.routine:
            self._library.rewrite(skill.id, looser)

    def _repair(self, attempt: RoutineAttempt, skill: Skill, arguments: Arguments) -> None:
        since = repeatable(self._history[attempt.broke_after :], self._end, self._gateway)
        stale = {each.text for each in self._values} - set(arguments.values())
        if any(each.verb in (Verb.TYPE, Verb.READ) and each.text in stale for each in since):
            raise UnlearnableError("The new end needs a value that the routine has no parameter for.")
        deriver = Deriver(self._intent.task, arguments)
        mended = repaired(skill.routine, attempt.broke_at, since, self._end, deriver, recovered=attempt.arrived)
        if mended != skill.routine and (attempt.arrived or self._does_it_all(mended)):
            self._library.rewrite(skill.id, mended, f"repaired: {attempt.broke}")
            self._goal.trusted.append(skill.id)
            self._report(f"Repaired routine {skill.id}.")

    def _mine(self) -> None:
        # An act such as "go back" is for whatever is in front, whereas a routine would first open its app.
        if self._intent.act in (Act.PRESS, Act.SCROLL, Act.LAUNCH, Act.CLOSE, Act.VISIT):
            return
        gateway = self._gateway
        transitions = with_searches(repeatable(self._history, self._end, gateway), self._means.embedder)
        lesson = lesson_of(self._intent.task, transitions, self._end, self._values, gateway.device, taught=False)
        intent = self._intent.filled({})
        options = options_picked(intent, lesson.transitions, self._means.embedder)
        # If the reader reworded an option, only the intent's plain form has a place for that parameter.
        request = (
            intent.task
            if all(names(intent.task, each) for each in options)
            else with_slots_in_words(describe(self._intent))
        )
        routine = learn(replace(lesson, request=request, act=intent.act, item=intent.item, options=options))
        short = {fold(name) for name in gateway.names if any(shortened(e, [name]) != e for e in self._screens)}
        # A replay looks for a first name only where that name is a parameter.
        is_findable = short <= set(map(fold, routine.examples.values()))
        if not (is_findable and self._does_it_all(routine) and self._finds_its_subject(routine)) or _deletes_unnamed(
            routine
        ):
            return
        parameters = [each.model_copy(update={"short": fold(each.example) in short}) for each in routine.parameters]
        routine = routine.model_copy(update={"parameters": tuple(parameters)})
        examples = {each.name: each.example for each in routine.parameters if not each.value}
        skill = self._library.absorb(self._with_wordings(routine, examples), SkillOrigin.LEARNED)
        if skill.state == SkillState.ACTIVE:
            self._goal.trusted.append(skill.id)
            self._report(f"Kept as routine {skill.id}: next time this needs no model.")
        else:
            self._report(f"No routine is kept, since routine {skill.id} is {skill.state}.")

    def _with_wordings(self, routine: Routine, arguments: Arguments) -> Routine:
        """The routine with two more sentences: the intent's own, and the plain form that other wordings share."""
        for sentence in (self._intent.task, with_slots_in_words(describe(self._intent))):
            requests = dict.fromkeys([*routine.requests, reworded(sentence, arguments)])
            # A sentence that lacks one of the values cannot stand for the routine.
            with suppress(UnlearnableError):
                routine = assemble(**dict(routine) | {"requests": list(requests)})
        return routine

    def _does_it_all(self, routine: Routine) -> bool:
        """Whether replaying the routine would bring the intent about.

        A run that found a setting already right only looked at it, so its routine would not set it.
        """
        if self._intent.act not in (Act.SWITCH, Act.CHOOSE):
            return bool(routine.steps) or not self._is_unplaced
        # A routine sets a switch one way, where "toggle" wants the other way each time.
        if self._intent.act is Act.SWITCH and self._intent.on is None:
            return False
        return self._has_changed_it(routine) or any(
            step.want is not None
            or step.verb not in (Verb.TAP, Verb.KEY, Verb.OPEN, Verb.LINK)
            or (step.target and is_radio(step.target.kind))
            or (step.contract and step.contract.only)
            for step in routine.steps
        )

    def _has_changed_it(self, routine: Routine) -> bool:
        """Whether the run changed the setting by picking an option, or by a button that then disappeared.

        A button that stays might undo the change next time.
        """
        if any(each.name.startswith("option") for each in routine.parameters):
            return True
        cited = [Citation.parse(e) for past in self._history if isinstance(past.move, Done) for e in past.move.evidence]
        is_new = self._gateway.journal.usage.host_calls and cited and not any(each.already for each in cited)
        last = routine.steps[-1].target if routine.steps else None
        return bool(is_new and last and not find(last, self._end, front(self._end), routine.examples))

    def _finds_its_subject(self, routine: Routine) -> bool:
        """Whether the routine looks for its recipient or item.

        A run that began on that page never did, so its routine would act on whichever page is open.
        """
        checked = (fact.element for step in routine.steps if step.contract for fact in step.contract.required)
        selectors = [*(step.target for step in routine.steps if step.target), *checked]
        only = (line for step in routine.steps if step.contract for line in step.contract.only or ())
        texts = [*(f"{each.label} {each.near}" for each in selectors), *(step.text for step in routine.steps), *only]
        shown = fill("\n".join(texts), routine.examples)
        asked = self._gateway.commitment
        if not (asked.kind and asked.subjects):
            return True
        given = {each.text for each in self._values if each.name in routine.inputs}
        # A number may have been keyed in, a digit at a time.
        return any(name in given or names(shown, name) or kind_of(name) is not Kind.TEXT for name in asked.subjects)

    def _unchanged(self, attempt: RoutineAttempt) -> Skill | None:
        skill = self._library.find(attempt.skill)
        return skill if skill and skill.version == attempt.version else None


def _way_to_the_page(history: Sequence[Past], end: Screen) -> tuple[list[Past], Screen]:
    """The moves that led to the page where reading began, and that page.

    The reading's own moves, such as scrolling and opening rows, are left out.
    """
    way, has_left = list(takewhile(lambda past: not isinstance(past.move, Read), history)), False
    cut = len(way)
    page = history[cut].before if cut < len(history) else end
    for number, past in reversed(list(enumerate(way))):
        if past.move == Perform(Press(Key.BACK)):
            has_left = True
        elif has_left and isinstance(past.move, TouchElement) and past.before.activity == page.activity:
            has_left = False
        elif not isinstance(past.move, Scroll | Wait):
            break
        cut = cut if has_left else number
    # A page that was still loading says nothing of itself.
    return way[:cut], next((past.before for past in way[cut:] if not isinstance(past.move, Wait)), page)


def _picks_new_value(attempt: RoutineAttempt, routine: Routine) -> bool:
    return bool(attempt.changes) and any(
        step.verb is Verb.PICK or (step.target and slots(step.target.label + step.target.near))
        for step in routine.steps[attempt.broke_at : attempt.broke_at + 1]
    )


def _deletes_unnamed(routine: Routine) -> bool:
    """Whether the routine deletes a row that the request does not name, as for "all that are done".

    The run chose that row by judgement, which may not hold next time.
    """
    held = (
        step.target
        for step, following in pairwise(routine.steps)
        if Risk.DELETE in following.risks and step.verb in (Verb.LONG_PRESS, Verb.SWIPE)
    )
    said = "\n".join(routine.requests)
    return any(e and e.label and not (e.edge or slots(e.label + e.near) or names(said, e.label)) for e in held)
