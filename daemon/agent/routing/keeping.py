"""Turns a route that went right into a plan for its sentence, with no model."""

import re
from collections.abc import Sequence

from sideclaw.daemon.agent.routing.checking import literals
from sideclaw.daemon.agent.routing.route import Stage
from sideclaw.daemon.skills.kinds import kind_of
from sideclaw.daemon.skills.plans import Plan, Subtask
from sideclaw.daemon.skills.routine import MAX_PARAMETERS, Parameter
from sideclaw.daemon.skills.templates import literal, names, slot, whole


def plan_of(request: str, stages: Sequence[Stage]) -> Plan:
    subtasks = [each.subtask for each in stages]
    values = list(dict.fromkeys(text for each in subtasks for text in literals(each)))
    # A value from elsewhere, and a tool's arguments, may have been worked out from the request's own values.
    if not all(names(request, text) for text in values):
        values = []
    if any(each.tool for each in subtasks):
        given = " ".join(text for each in subtasks for text in each.arguments.values())
        values = [text for text in values if text[0].isupper() and not names(given, text)]
    # One that stands twice may be two things that only happen to be alike.
    values = [text for text in values if len(re.findall(whole(text), request)) == 1]
    values = [text for text in values if not any(text != other and names(other, text) for other in values)]
    values = sorted(values, key=request.index)[:MAX_PARAMETERS]
    taken = {name for each in subtasks for name in (*each.inputs, *(output.name for output in each.outputs))}
    free = (name for number in range(1, 100) if (name := f"value_{number}") not in taken)
    blanks = dict(zip(values, free, strict=False))
    return Plan(
        request=_abstract(literal(request), blanks),
        parameters=tuple(Parameter(name=name, type=kind_of(text), examples=(text,)) for text, name in blanks.items()),
        subtasks=tuple(_general(each, blanks) for each in stages),
    )


def _general(stage: Stage, blanks: dict[str, str]) -> Subtask:
    """Without its hints: a routine now knows the way, and a hint may name a row that only these values lead to."""
    subtask = stage.subtask
    outputs = tuple(each.model_copy(update={"place": stage.places.get(each.name)}) for each in subtask.outputs)
    return subtask.model_copy(update={"goal": _abstract(subtask.goal, blanks), "outputs": outputs, "hints": ()})


def _abstract(template: str, blanks: dict[str, str]) -> str:
    written = {literal(text): slot(name) for text, name in blanks.items()}
    pattern = "|".join([r"\$\{\w+\}", *map(whole, written), r"\$\$"])
    return re.sub(pattern, lambda found: written.get(" ".join(found[0].split()), found[0]), template)
