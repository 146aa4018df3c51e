"""Finds the routine that serves an intent: by its sentence, or else by its meaning."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from sideclaw.daemon.agent.deciders.apps import default_role
from sideclaw.daemon.agent.goal import COMMITTING, RoutineAttempt, foreign_risks
from sideclaw.daemon.agent.guard.risk import Risk
from sideclaw.daemon.agent.meaning import Meaning, object_schema, prompt
from sideclaw.daemon.agent.moves import Decision, Perform, Situation, Who
from sideclaw.daemon.agent.pending import BlockedError, Need, Pending
from sideclaw.daemon.agent.referee import outright
from sideclaw.daemon.agent.referee.choices import wanted_state
from sideclaw.daemon.skills.binding import as_typed, skeleton, suits
from sideclaw.daemon.skills.contracts import CheckResult, locate
from sideclaw.daemon.skills.intents import LOOKING, ON_THE_SPOT, Act, Intent, describe
from sideclaw.daemon.skills.library import Library, Skill, SkillMatch, SkillState
from sideclaw.daemon.skills.paring import apps_of
from sideclaw.daemon.skills.routine import Contract, Fact, Parameter, Routine, Step, Verb, is_item_name
from sideclaw.daemon.skills.templates import Arguments, abstract, fill, fold, names, slots
from sideclaw.daemon.text.words import quoted_texts, words
from sideclaw.edge.devices.actions import OpenApp
from sideclaw.edge.devices.device import AppRole
from sideclaw.models.arrays import np
from sideclaw.models.chat import Message
from sideclaw.models.text import Vectors

_NEWEST, _NEAREST = 300, 20
"""How many routines are compared by meaning: the latest ones, and the nearest ones in the bank's index."""
_CANDIDATES = 3
_LEAST_SIMILARITY, _IN_FRONT, _BEHIND_THE_BEST = 0.45, 0.25, 0.15
"""An app has few routines, so those of the one in front are put to the model on a faint similarity."""
_SAME, _SURELY_SAME, _CERTAIN = 0.5, 0.7, 0.95
_IN_OTHER_WORDS = 0.7
_TURNS = ("turn on ", "turn off ")
"""How `describe` begins an intent that sets a switch."""
_DISTINCT = (*COMMITTING, Act.CREATE, Act.CHANGE)
"""A routine for one of these acts never serves another of them. A switch and a choice, by contrast, can be the same."""


def by_sentence(library: Library, situation: Situation, sentence: str) -> RoutineAttempt | None:
    """The routine that has `sentence` among its requests.

    Raises BlockedError where routines of several apps fit and none of those apps is in front.
    """
    screen = situation.screen
    matches = [each for each in library.match(sentence) if _may_serve(each.skill, situation, exactly=_is_exact(each))]
    matches = [each for each in matches if _can_begin(each.skill.routine, each.binding.arguments, situation)]
    if situation.intent.act:
        matches = [e for e in matches if _unused(situation, e.skill.routine, e.binding.arguments) == []]
    if not matches:
        return None
    best = matches[0].binding
    rivals = [each for each in matches if each.binding.skeleton == best.skeleton or _rank(each) == _rank(matches[0])]
    in_front = next((each for each in rivals if each.skill.app == screen.app), None)
    tied = list(dict.fromkeys(each.skill.app for each in rivals if each.binding.changes == best.changes))
    if in_front is None and len(tied) > 1:
        openings = [Decision(Perform(OpenApp(app)), Who.PERSON, None, True, "the person chose it") for app in tied]
        question = Pending(Need.CHOICE, "Routines of several apps fit. Which is meant?", options=tuple(tied))
        raise BlockedError(question.holding(openings, screen))
    match = in_front or matches[0]
    return RoutineAttempt.of(match.skill, dict(match.binding.arguments), match.binding.changes)


@dataclass(frozen=True)
class ByMeaning:
    """Finds a routine by meaning.

    The embedder proposes, code checks that every value has a parameter, and the language model decides.
    """

    library: Library
    meaning: Meaning
    situation: Situation
    restate: Callable[[Routine], dict[str, str] | None] = lambda routine: None
    """Finds a routine's values in the request itself."""

    def find(self) -> RoutineAttempt | None:
        intent = self.situation.intent
        if outright.judges(intent) and not intent.outputs:
            return None
        # The model also accepts a near miss, with less confidence. So all are compared, unless one is certain.
        found: list[tuple[float, RoutineAttempt]] = []
        for rank, skill in enumerate(self.candidates()):
            arguments = self._arguments(skill.routine)
            serving = self._serving(skill, arguments, by_reading=not rank)
            # A reading may have put a value into its topic, or cut it in the wrong place.
            if not (serving or rank) and (own := self.restate(skill.routine)) and own != arguments:
                serving = self._serving(skill, own, by_reading=False)
            if serving:
                found.append(serving)
                if serving[0] >= _CERTAIN:
                    break
        return max(found, key=lambda each: each[0])[1] if found else None

    def candidates(self) -> list[Skill]:
        intent, front = self.situation.intent, self.situation.screen.app
        order = describe(intent)
        known = [*self.library.listed(kind="routine", limit=_NEWEST)]
        known += self.library.similar(order, _NEAREST) if len(known) == _NEWEST else []
        usable = {
            e.id: e for e in known if e.state == SkillState.ACTIVE and _may_serve(e, self.situation, exactly=False)
        }
        if not (skills := list(usable.values())):
            return []
        # Other values make two sentences of one kind look unlike, so they are also compared without any.
        said, values = (order, self.situation.task), [*_texts(intent), *filter(None, [intent.item])]
        bare = [skeleton(abstract(each, {f"v{n}": text for n, text in enumerate(values)})) for each in said]
        titles, forms = [each.title for each in skills], [skeleton(each.routine.requests[0]) for each in skills]
        scores = np.maximum(*(self._nearness(*pair) for pair in ((said, titles), (bare, forms))))
        scores += [_IN_FRONT * (each.app == front) for each in skills]
        least = max(_LEAST_SIMILARITY, scores.max() - _BEHIND_THE_BEST)
        return [skills[at] for at in (-scores).argsort(kind="stable")[:_CANDIDATES] if scores[at] >= least]

    def _nearness(self, wordings: Sequence[str], sentences: Sequence[str]) -> Vectors:
        mean: Vectors = np.mean([self.meaning.similarity(each, sentences) for each in wordings], axis=0)
        return mean

    def _serving(
        self, skill: Skill, arguments: dict[str, str] | None, *, by_reading: bool
    ) -> tuple[float, RoutineAttempt] | None:
        """An attempt with this routine and the probability that it is the right one, or None where it does not fit."""
        intent, routine = self.situation.intent, skill.routine
        if arguments is None or (unused := _unused(self.situation, routine, arguments)) is None:
            return None
        if not _can_begin(routine, arguments, self.situation):
            return None
        is_other_act = intent.act in (Act.CHANGE, Act.DELETE) and routine.act is not intent.act
        if is_other_act and _only_types(routine, arguments, intent.item):
            return None
        sentence = fill(routine.requests[0], arguments)
        if not all(self._may_be_description(text, sentence) for text in unused):
            return None
        changes = sum(fold(text) != fold(routine.examples[name]) for name, text in arguments.items())
        attempt = replace(RoutineAttempt.of(skill, arguments, changes), by_meaning=True)
        if intent.act is Act.SWITCH and not unused and (step := sole_switch(routine)) and step.target:
            label = fill(step.target.label or step.target.near, arguments)
            wanted = None if intent.on is None else wanted_state(intent.topic, intent.on, label, self.meaning)
            if wanted is not None:
                is_named = words(label) == words(intent.topic)
                return 1 if is_named else _SURELY_SAME, replace(attempt, flipped=wanted != step.want)
        least = _SURELY_SAME if unused or _commits(routine) else _SAME
        by_reading = by_reading and not any(each.typed for each in routine.parameters)
        opposite = "" if intent.act in LOOKING else sentence_of(routine, arguments, flipped=True)
        ways = [(sentence, attempt), *([(opposite, replace(attempt, flipped=True))] if opposite else [])]
        scored = [(self._chance(said, least, by_reading=by_reading), each) for said, each in ways]
        fitting = [each for each in scored if each[0]]
        # A model that agrees to both "on" and "off" has not told them apart.
        return fitting[0] if len(fitting) == 1 else None

    def _chance(self, sentence: str, least: float, *, by_reading: bool) -> float:
        """The probability that the intent asks for `sentence`, or 0 if it is under `least`.

        With `by_reading`, a weak match of the request's own words is averaged with the match of the intent's plain
        form.
        """
        intent = self.situation.intent
        if chance := self.meaning.alike(intent.task, sentence, least):
            return chance
        # Asked whether two requests differ, the model misses one rewording in five. Where little is at stake, it is
        # also asked whether the one does what the other wants.
        if least == _SAME and self.meaning.is_other_name(intent.task, sentence, _SURELY_SAME):
            return least
        if not by_reading:
            return 0
        faint = self.meaning.alike(intent.task, sentence, 0)
        plain = faint and self.meaning.alike(describe(intent), sentence, 2 * least - faint)
        return plain and (faint + plain) / 2

    def _may_be_description(self, text: str, sentence: str) -> bool:
        """Whether a value without a parameter may be only a description of what the routine's sentence says anyway."""
        intent, parts = self.situation.intent, sentence.split()
        if intent.act in (Act.SEND, Act.DRAFT, Act.TYPE) or any(map(str.isdecimal, text)):
            return False
        is_name = text != text.lower() or text in quoted_texts(self.situation.task)
        if not is_name and intent.act not in (*COMMITTING, Act.CREATE, Act.CHANGE):
            return True
        phrases = [" ".join(parts[at : at + size]) for size in (1, 2, 3) for at in range(len(parts))][:200]
        return bool(self.meaning.similarity(text, phrases).max() >= _IN_OTHER_WORDS)

    def _arguments(self, routine: Routine) -> dict[str, str] | None:
        """The routine's arguments for this intent, or None.

        Typed values come from the intent, never from the routine's last use. Picked values may stay as they were.
        """
        intent, spoken = self.situation.intent, [each for each in routine.parameters if not each.value]
        texts, found = list(_texts(intent)), dict[str, str]()
        picks = [text for text in (intent.item, *intent.options) if text]
        for parameter in (picked := [each for each in spoken if not each.typed]):
            taken = [*found.values(), *(text for each in picked if each is not parameter for text in each.examples)]
            found[parameter.name] = self._pick(parameter, picks, len(picked), taken)
        # The last recipient or item is never sent to, called or deleted again, unless the request names it.
        if _commits(routine) and not all(names(self._said, text) for text in found.values()):
            return None
        typed = [each for each in spoken if each.typed]
        left = [text for text in dict.fromkeys([*texts, *picks]) if text not in found.values()]
        if len(typed) == len(left) == 1:
            found[typed[0].name] = left[0]
        elif typed and left and (filled := self._fill_in(routine, typed, left)):
            found |= filled
        else:
            # The reader may have put into its topic what the routine types.
            found |= {each.name: text for each in typed for text in each.examples if names(self._said, text)}
        is_whole = all(each.name in found and suits(found[each.name], each) for each in typed)
        return dict(as_typed(found, {each.name: each for each in spoken})) if is_whole else None

    @property
    def _said(self) -> str:
        """The intent's sentence together with its values, which the sentence may only refer to."""
        intent = self.situation.intent
        return "\n".join([intent.task, intent.item, *intent.options, *_texts(intent)])

    def _pick(self, parameter: Parameter, picks: Sequence[str], how_many: int, taken: Sequence[str]) -> str:
        """The value for a parameter that is picked on the screen.

        An option that the request only words differently, as "tiny" for "Small", keeps the screen's word.
        """
        intent = self.situation.intent
        if same := next((e for e in parameter.examples for text in picks if fold(text) == fold(e)), None):
            return same
        # Last time's item may be named for another reason: "call Bea, and not Ben".
        is_item = is_item_name(parameter.name) and not any(fold(intent.item) == fold(e) for e in taken)
        if intent.item and is_item and not names(intent.item, parameter.example):
            return intent.item
        if names(self._said, parameter.example) and not names(intent.item, parameter.example):
            return parameter.example
        return intent.options[0] if how_many == len(intent.options) == 1 else parameter.example

    def _fill_in(self, routine: Routine, blanks: Sequence[Parameter], texts: Sequence[str]) -> dict[str, str] | None:
        """Have the model assign `texts` to the typed parameters. A name may be split over two fields."""
        pieces = list(dict.fromkeys([*texts, *(e for text in texts if len(text.split()) <= 3 for e in text.split())]))
        options = {each.name: [text for text in pieces if suits(text, each)] for each in blanks}
        if not all(options.values()):
            return None
        schema = object_schema({name: {"enum": texts} for name, texts in options.items()})
        start = (
            *prompt(__package__, "blanks"),
            Message("user", fill(routine.requests[0], routine.examples)),
            Message("assistant", json.dumps({each.name: each.example for each in blanks}, ensure_ascii=False)),
        )
        room = sum(map(len, texts)) + 40 * len(blanks)
        reply = self.meaning.written(start, describe(self.situation.intent), schema=schema, max_tokens=room)
        said = json.loads(reply.text) if reply else {}
        values = {name: said[name] for name in options if said.get(name) in options[name]}
        return values if len({*values.values()}) == len(options) else None


def sentence_of(routine: Routine, arguments: Arguments, *, flipped: bool) -> str:
    """The routine's sentence with these values. Empty if it is to be `flipped` and has no sentence for the opposite."""
    if not flipped:
        return fill(routine.requests[0], arguments)
    plain = [each for each in routine.requests if each.startswith(_TURNS) and routine.act is Act.SWITCH]
    if not (plain and sole_switch(routine)):
        return ""
    old, new = _TURNS if plain[0].startswith(_TURNS[0]) else _TURNS[::-1]
    return new + fill(plain[0], arguments).removeprefix(old)


def sole_switch(routine: Routine) -> Step | None:
    """The routine's only step that sets a switch, provided that the routine types nothing."""
    steps = [step for step in routine.steps if step.want is not None]
    return steps[0] if len(steps) == 1 and not any(each.typed for each in routine.parameters) else None


def flipped(routine: Routine) -> Routine:
    """The routine that leaves its sole switch the other way round."""
    at = next(number for number, step in enumerate(routine.steps) if step.want is not None)
    was = routine.steps[at].want

    def turned(contract: Contract) -> Contract:
        def facts(old: Sequence[Fact]) -> tuple[Fact, ...]:
            return tuple(e.model_copy(update={"checked": not was}) if e.checked == was else e for e in old)

        return contract.model_copy(update={"required": facts(contract.required), "states": facts(contract.states)})

    later = (e.model_copy(update={"contract": e.contract and turned(e.contract)}) for e in routine.steps[at + 1 :])
    steps = (*routine.steps[:at], routine.steps[at].model_copy(update={"want": not was}), *later)
    return routine.model_copy(update={"steps": steps, "end": turned(routine.end)})


def _may_serve(skill: Skill, situation: Situation, *, exactly: bool) -> bool:
    """Whether the routine's app and act suit the intent.

    Unless the request matches `exactly`, a text or a call is for the default app, whichever app a similar sentence was
    taught in.
    """
    intent, routine = situation.intent, skill.routine
    if skill.app not in (*(app.id for app in situation.apps), situation.screen.app):
        return False
    if intent.act in LOOKING and (_commits(routine) or any(each.want is not None for each in routine.steps)):
        return False
    if intent.act in _DISTINCT and routine.act in _DISTINCT and intent.act is not routine.act:
        return False
    if intent.act in COMMITTING and not foreign_risks(intent).isdisjoint(routine.risks):
        return False
    if intent.topic == "email" and any(app.id == skill.app and AppRole.SMS in app.roles for app in situation.apps):
        return False
    defaults = {app.id for app in situation.apps if default_role(intent) in app.roles and not exactly}
    meant = {intent.app.partition("/")[0]} if intent.app else defaults
    return not meant or bool(meant & {skill.app, *apps_of(routine)})


def _can_begin(routine: Routine, arguments: Arguments, situation: Situation) -> bool:
    """Whether the routine can start here.

    A routine for a bare touch or typing works only on the page in front, since leaving that would lose what has been
    entered.
    """
    if routine.act not in ON_THE_SPOT or not routine.steps:
        return True
    finding = locate(routine.steps[0], situation.screen, arguments)
    return finding.verdict is CheckResult.HOLDS


def _only_types(routine: Routine, arguments: Arguments, item: str) -> bool:
    """Whether the routine types the item's name and never picks it, and so creates a new item.

    A taught routine has no act that would say so.
    """
    picked = {name for step in routine.steps if step.target for name in slots(step.target.label + step.target.near)}
    holders = {name for name, text in arguments.items() if fold(text) == fold(item)}
    return bool(holders) and holders.isdisjoint(picked) and not any(step.verb is Verb.LINK for step in routine.steps)


def _commits(routine: Routine) -> bool:
    return bool(set(routine.risks) - {Risk.OTHER, Risk.PERMISSION})


def _unused(situation: Situation, routine: Routine, arguments: Arguments) -> list[str] | None:
    """The intent's names and texts that the routine has no place for.

    None if it would type a value that is not given.
    """
    intent, at_hand = situation.intent, {each.name.casefold(): each.text for each in situation.values}
    if not at_hand.keys() >= {name.casefold() for name in routine.inputs}:
        return None
    given = [*_texts(intent), *filter(None, [intent.item]), *intent.options, intent.task]
    typed = (arguments[each.name] for each in routine.parameters if each.typed and not each.value)
    if not all(any(names(each, text) or fold(each) == fold(text) for each in given) for text in typed):
        return None
    said = [fill(routine.requests[0], arguments), *(at_hand[name.casefold()] for name in routine.inputs)]
    used = set(words(" ".join(said)))
    return [text for text in (*_texts(intent), intent.item) if not used.issuperset(words(text))]


def _texts(intent: Intent) -> Iterator[str]:
    return filter(None, intent.arguments.values())


def _is_exact(match: SkillMatch) -> bool:
    return not match.binding.changes


def _rank(match: SkillMatch) -> tuple[int, int]:
    return match.binding.changes, len(match.binding.skeleton)
