"""Shows the library's routines to the injector."""

import json
import re
from dataclasses import dataclass
from functools import partial

from sideclaw.daemon.skills.cancellation import reraise_if_cancelled
from sideclaw.daemon.skills.injection import PromptUse, SkillEntry
from sideclaw.daemon.skills.library import Library, Skill, SkillState
from sideclaw.daemon.skills.telling import outline
from sideclaw.daemon.skills.templates import with_blanks
from sideclaw.models.errors import ModelError

_RELATED = 0.2


@dataclass(frozen=True)
class RoutineShelf:
    library: Library

    def similar(self, query: str, use: PromptUse, limit: int) -> list[SkillEntry]:
        try:
            return (
                [_entry(each) for each in self.library.similar(query, limit, _RELATED)] if use is PromptUse.TASK else []
            )
        except ModelError as error:
            reraise_if_cancelled(error)
            # A prompt works without routines, so a failed embedder must not fail the request.
            return []

    def named(self, name: str) -> SkillEntry | None:
        found = re.fullmatch(r"routine-([0-9]{1,18})", name)
        skill = self.library.find(int(found[1])) if found else None
        return _entry(skill) if skill and skill.state == SkillState.ACTIVE else None


def _entry(skill: Skill) -> SkillEntry:
    """A routine's entry. Its summary has blanks in place of the examples, so that it shows nobody's name or message."""
    # Validating a whole routine for each line of a catalogue would take longer than the search.
    requests = json.loads(skill.body)["requests"]
    summary = with_blanks(requests[0]) if requests else skill.title
    return SkillEntry(f"routine-{skill.id}", summary, partial(_lines, skill), skill.app)


def _lines(skill: Skill) -> list[str]:
    # Each line will be quoted, and an escaped quote costs tokens.
    return [line.replace('"', "'") for line in outline(skill.routine)]
