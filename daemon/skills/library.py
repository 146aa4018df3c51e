"""The routines in the bank: finding the one for a request, adding without duplicates, and counting successes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from functools import cached_property
from threading import RLock

from sideclaw.daemon.bank import skills
from sideclaw.daemon.bank.bank import Bank
from sideclaw.daemon.bank.skills import Content, SkillRow
from sideclaw.daemon.errors import Code, DaemonError
from sideclaw.daemon.skills.binding import Binding, Check, Unquoted, bind, keywords, skeleton, words_of
from sideclaw.daemon.skills.merging import merged
from sideclaw.daemon.skills.paring import apps_of, pared
from sideclaw.daemon.skills.routine import Parameter, Routine
from sideclaw.daemon.skills.telling import title
from sideclaw.daemon.skills.templates import fill
from sideclaw.models.arrays import np
from sideclaw.models.text import Embedder, Vectors

RETIRING_STREAK = 4
JUDGED_WRONG = "was judged wrong."
"""The end of the stored reason, for a routine that the person's verdict retired."""
_NEIGHBOURS = 300
"""How many of an app's newest routines a new one is compared with."""
_WORD_BONUS = (0.09, 0.06, 0.03)


class SkillState(StrEnum):
    ACTIVE = auto()
    DISABLED = auto()
    RETIRED = auto()


class SkillOrigin(StrEnum):
    TAUGHT = auto()
    LEARNED = auto()
    DISCOVERED = auto()
    IMPORTED = auto()


@dataclass(frozen=True)
class Skill(SkillRow):
    @cached_property
    def routine(self) -> Routine:
        return Routine.model_validate_json(self.body)


@dataclass(frozen=True)
class SkillMatch:
    skill: Skill
    binding: Binding


class Library:
    """Safe from any thread."""

    def __init__(
        self,
        bank: Bank,
        embedder: Embedder,
        excluded: Callable[[str], bool] = lambda app: False,
        check: Check | None = None,
    ) -> None:
        """A routine for an `excluded` app keeps only the words that it touches. `check` judges unquoted values."""
        self._bank, self._embedder, self._excluded, self._check = bank, embedder, excluded, check
        self._lock = RLock()
        self.reload()

    def reload(self) -> None:
        with self._lock:
            self._keywords = {key: list(map(keywords, texts)) for key, texts in skills.requests(self._bank).items()}
            self._meanings: tuple[list[int], Vectors] | None = None

    def find(self, skill_id: int) -> Skill | None:
        row = skills.get(self._bank, skill_id)
        return Skill(**vars(row)) if row else None

    def get(self, skill_id: int) -> Skill:
        if skill := self.find(skill_id):
            return skill
        raise DaemonError(Code.NO_SKILL, f"There is no skill {skill_id}. `sideclaw skills list` shows them.")

    def listed(self, app: str | None = None, kind: str | None = None, limit: int = -1) -> list[Skill]:
        return [Skill(**vars(row)) for row in skills.listed(self._bank, app, kind, limit)]

    def match(self, request: str) -> list[SkillMatch]:
        """The active routines whose sentence fits `request`: the fewest new values first, then the longest sentence."""
        found = [each for each in self._matches(request, None) if each.skill.state == SkillState.ACTIVE]
        # `_check` needs the embedder, so it is skipped when the request repeats known values.
        if all(each.binding.changes for each in found):
            found = [each for each in self._matches(request, self._check) if each.skill.state == SkillState.ACTIVE]
        return sorted(found, key=lambda each: (each.binding.changes, -len(each.binding.skeleton), -each.skill.id))

    def bind(self, template: str, parameters: Sequence[Parameter], request: str) -> Binding | None:
        return bind(template, parameters, request, self._check)

    def similar(self, text: str, limit: int, least: float = 0.0) -> list[Skill]:
        """The active routines nearest to `text` in meaning and in words, best first."""
        ids, vectors = self._vectors()
        if not ids:
            return []
        # Not `@`: waking the threads of BLAS costs more than this product.
        scores = np.einsum("ij,j->i", vectors, self._embedder.embed([text])[0])
        for skill_id, bonus in zip(skills.by_words(self._bank, text, len(_WORD_BONUS)), _WORD_BONUS, strict=False):
            if skill_id in ids:
                scores[ids.index(skill_id)] += bonus
        best = (self.find(ids[index]) for index in np.argsort(-scores)[:limit] if scores[index] >= least)
        return [skill for skill in best if skill]

    def absorb(self, routine: Routine, origin: SkillOrigin, *, by_person: bool = False) -> Skill:
        """Add `routine`, merge it into its duplicate, or replace the routine that had its sentence.

        If the person disabled such a routine or judged it wrong, that one is returned unchanged, unless `by_person` is
        set.
        """
        routine = pared(routine) if self._is_private(routine) else routine
        with self._lock:
            if not by_person and (refused := self.refusal(routine)):
                return refused
            same_app = self.listed(routine.app, limit=_NEIGHBOURS)
            return self.get(self._merge_into(routine, origin, same_app) or self.add(routine, origin))

    def refusal(self, routine: Routine) -> Skill | None:
        """The routine that the person disabled or judged wrong, and that `routine` would bring back."""
        for skill in self.listed(routine.app):
            is_disabled = skill.state == SkillState.DISABLED
            if is_disabled or (skill.state == SkillState.RETIRED and skill.reason.endswith(JUDGED_WRONG)):
                # After a wrong result, another way to the same end is welcome.
                is_same = _shape(skill.routine) == _shape(routine)
                if is_same or (is_disabled and (_covers(skill.routine, routine) or _covers(routine, skill.routine))):
                    return skill
        return None

    def add(self, routine: Routine, origin: SkillOrigin) -> int:
        with self._lock:
            return self._indexed(skills.add(self._bank, content_of(routine), origin), routine)

    def add_all(self, routines: Sequence[Routine], origin: SkillOrigin) -> None:
        """Add all of the routines, or none."""
        with self._lock:
            with self._bank.write():
                ids = [skills.add(self._bank, content_of(routine), origin) for routine in routines]
            for skill_id, routine in zip(ids, routines, strict=True):
                self._indexed(skill_id, routine)

    def rewrite(self, skill_id: int, routine: Routine, why: str | None = None) -> None:
        """Replace a routine. With a `why`, the old version is kept."""
        if self._is_private(routine):
            routine, why = pared(routine), why and why.partition(":")[0]
        with self._lock:
            skills.rewrite(self._bank, skill_id, content_of(routine), why)
            self._indexed(skill_id, routine)

    def set_state(self, skill_id: int, state: SkillState, reason: str = "") -> None:
        with self._lock:
            skills.set_state(self._bank, skill_id, state, reason)
            self._meanings = None

    def delete(self, skill_id: int) -> None:
        with self._lock:
            skills.delete(self._bank, self.get(skill_id).id)
            self._keywords.pop(skill_id, None)
            self._meanings = None

    def succeeded(self, skill_id: int) -> None:
        skills.count_use(self._bank, skill_id, success=True)

    def failed(self, skill_id: int, why: str, *, at_fault: bool) -> None:
        """A routine is not `at_fault` for a value that names nothing, such as a contact who does not exist."""
        skills.count_use(self._bank, skill_id, success=False, at_fault=at_fault)
        if (skill := self.find(skill_id)) and skill.state == SkillState.ACTIVE and skill.streak >= RETIRING_STREAK:
            why = "in an excluded app" if self._is_private(skill.routine) else why
            self.set_state(
                skill_id, SkillState.RETIRED, f"It failed {skill.streak} times in a row; the last time, {why}."
            )

    def _matches(self, request: str, check: Check | None) -> Iterator[SkillMatch]:
        words = words_of(request)
        with self._lock:
            likely = [
                (key, n) for key, each in self._keywords.items() for n, needs in enumerate(each) if needs <= words
            ]
        for skill_id, number in likely:
            skill = self.find(skill_id)
            for template in skill.routine.requests[number : number + 1] if skill else ():
                if skill and (binding := bind(template, skill.routine.parameters, request, check)):
                    yield SkillMatch(skill, binding)

    def _merge_into(self, routine: Routine, origin: SkillOrigin, same_app: list[Skill]) -> int | None:
        """Merge `routine` into a stored one, or put it in that one's place, and return the id. None if it is new."""
        same_words = [each.skill for each in self._matches(title(routine), _trusted) if each.skill.app == routine.app]
        for skill in (*same_words, *same_app):
            if bool(skill.routine.requests) == bool(routine.requests) and (both := merged(skill.routine, routine)):
                return self._renew(skill, both, None)
        for each in self._matches(title(routine), _trusted):
            # Other values may need other steps, so the old routine stays, unless it has been retired.
            is_dead = each.skill.state == SkillState.RETIRED and each.binding.skeleton in map(
                skeleton, routine.requests
            )
            if each.skill.app == routine.app and (is_dead or not each.binding.changes):
                return self._renew(each.skill, routine, f"{origin} again")
        return None

    def _renew(self, skill: Skill, routine: Routine, why: str | None) -> int:
        self.rewrite(skill.id, routine, why)
        self.set_state(skill.id, SkillState.ACTIVE)
        return skill.id

    def _is_private(self, routine: Routine) -> bool:
        return any(map(self._excluded, apps_of(routine)))

    def _indexed(self, skill_id: int, routine: Routine) -> int:
        self._keywords[skill_id], self._meanings = list(map(keywords, routine.requests)), None
        return skill_id

    def _vectors(self) -> tuple[list[int], Vectors]:
        with self._lock:
            if self._meanings is None:
                rows = skills.vectors(self._bank)
                lacking = {skill_id: text for skill_id, text, vector in rows if vector is None}
                made = self._embedder.embed(list(lacking.values())) if lacking else ()
                fresh = {skill_id: vector.tobytes() for skill_id, vector in zip(lacking, made, strict=True)}
                skills.set_vectors(self._bank, fresh)
                flat = np.frombuffer(b"".join(vector or fresh[key] for key, _, vector in rows), np.float32)
                self._meanings = [row[0] for row in rows], flat.reshape(len(rows), -1) if rows else flat
            return self._meanings


def _trusted(value: str, before: str, parameter: Parameter) -> Unquoted:
    """A `Check` that passes everything, for a sentence that a routine was learned from, whose values are known."""
    return Unquoted.NAME


def _shape(routine: Routine) -> object:
    """What a routine's steps do, in a form that `forget` does not change."""
    return [step.shape for step in pared(routine).steps]


def _covers(routine: Routine, other: Routine) -> bool:
    """Whether a sentence of `other`, with the values that it was learned with, is one of `routine`'s."""
    sentences = [fill(request, other.examples) for request in other.requests]
    return any(bind(request, routine.parameters, each, _trusted) for request in routine.requests for each in sentences)


def content_of(routine: Routine) -> Content:
    kind = "routine" if routine.requests else "fragment"
    return Content(kind, routine.app, title(routine), routine.requests, routine.as_stored())
