"""Tools that look into the bank: the facts about the person, and a skill from the catalogue."""

from pydantic import Field

from sideclaw.daemon.agent.tools.toolbox import Form, Result, Tool, built_in
from sideclaw.daemon.errors import Code, DaemonError
from sideclaw.daemon.skills.injection import Injector
from sideclaw.daemon.skills.memories import Among, Kind, Memories
from sideclaw.models.chat import Caller

_FACTS = 5


class _Lookup(Form):
    query: str = Field(min_length=1, max_length=1000)


class _Name(Form):
    name: str


def memory_tool(memories: Memories) -> Tool:
    def look_up(form: _Lookup, caller: Caller) -> Result:
        # Facts only: a value may be typed from this result, and never from a lesson.
        if not (found := memories.search(form.query, Among([Kind.FACT]), _FACTS)):
            raise DaemonError(Code.NO_MEMORY, "Nothing is remembered about that. Add it with `sideclaw remember`.")
        return Result(
            "\n".join(each.text for each in found),
            apps=frozenset(each.app for each in found if each.app),
            sources=frozenset(source for each in found for source in each.sources),
        )

    return built_in("memory", "Look up what the owner has asked to be remembered, best match first.", _Lookup, look_up)


def skill_tool(injector: Injector) -> Tool:
    def show(form: _Name, caller: Caller) -> Result:
        entry = injector.skill(form.name)
        return Result(
            "\n".join([entry.summary, *entry.lines()]), apps=frozenset({entry.app}) - {""}, gives_values=False
        )

    return built_in("skill", "Read in full a skill that the catalogue names.", _Name, show)
