"""Turns a goal that was met into a plan for its sentence, with no model."""

import re
from collections.abc import Sequence
from itertools import count

from sideclaw.daemon.agent.goal import Stage
from sideclaw.daemon.skills.intents import Intent, describe
from sideclaw.daemon.skills.parameters import reworded
from sideclaw.daemon.skills.plans import Plan
from sideclaw.daemon.skills.routine import MAX_PARAMETERS, Parameter
from sideclaw.daemon.skills.templates import fill, literal, names, slot, slots, whole
from sideclaw.daemon.text.kinds import kind_of


def plan_of(request: str, stages: Sequence[Stage]) -> Plan:
    """Raises ValidationError where no plan can be made of it."""
    intents = [_as_met(each) for each in stages if each.line is None]
    texts = (text for each in intents for text in (each.item, *each.arguments.values(), *each.options))
    values = list(dict.fromkeys(fill(text, {}) for text in texts if text and not slots(text)))
    # The reader's own words may have been worked out from a value, as a tool's arguments are.
    worded = (
        text for each in intents if each.tool for text in each.arguments.values() if not _is_figure(text, request)
    )
    own = " ".join([*(text for each in intents for text in (each.topic, each.later)), *worded])
    # One that stands twice may be two things that only happen to be alike.
    values = [text for text in values if len(re.findall(whole(text), request)) == 1 and not names(own, text)]
    values = [text for text in values if not any(text != other and names(other, text) for other in values)]
    taken = {name for each in intents for name in (*each.inputs, *(output.name for output in each.outputs))}
    free = (name for number in count(1) if (name := f"value_{number}") not in taken)
    arguments = dict(zip(free, sorted(values, key=lambda text: request.find(text))[:MAX_PARAMETERS], strict=False))
    blanks, sentence = {literal(text): slot(name) for name, text in arguments.items()}, reworded(request, arguments)

    def general(intent: Intent) -> Intent:
        is_whole, intent = intent.goal == literal(request), intent.mapped(lambda text: blanks.get(text, text))
        return intent.model_copy(update={"goal": sentence if is_whole else describe(intent)})

    parameters = (Parameter(name=name, type=kind_of(text), examples=(text,)) for name, text in arguments.items())
    return Plan(request=sentence, parameters=tuple(parameters), subtasks=tuple(map(general, intents)))


def _as_met(stage: Stage) -> Intent:
    """With the app and the places that were found for it. A later run then has nothing to judge."""
    intent = stage.subtask
    outputs = tuple(each.model_copy(update={"place": stage.places.get(each.name)}) for each in intent.outputs)
    return intent.model_copy(update={"outputs": outputs, "app": intent.app or (stage.met_in if outputs else "")})


def _is_figure(text: str, request: str) -> bool:
    """A number or a date that was copied from the request."""
    return not any(map(str.isalpha, text)) and names(request, text)
