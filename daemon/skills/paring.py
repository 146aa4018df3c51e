"""Removes from routines and plans the words that they saw but do not act on. Pure.

What a step touches, types or reads stays, and so do the request's own words. Every other label becomes a digest that
the same label still matches, so a contract is as strict as before.
"""

from collections.abc import Callable
from string import Template

from sideclaw.daemon.skills.intents import Output
from sideclaw.daemon.skills.plans import Plan
from sideclaw.daemon.skills.routine import Contract, Fact, Parameter, Routine, Selector, Step, digest, is_digest
from sideclaw.daemon.skills.templates import fill, fold, names
from sideclaw.daemon.text.kinds import Kind

Hide = Callable[[str], str]


def pared(routine: Routine) -> Routine:
    own = {text for step in routine.steps for text in (step.text, step.target.label if step.target else "")}

    def hide(template: str) -> str:
        is_kept = template in own or any(names(request, template) for request in routine.requests)
        return template if is_kept or Template(template).get_identifiers() else _digested(fill(template, {}))

    steps, popups = (tuple(_step(each, hide) for each in part) for part in (routine.steps, routine.popups))
    return routine.model_copy(update={"steps": steps, "popups": popups, "end": _contract(routine.end, hide)})


def apps_of(routine: Routine) -> set[str]:
    """The apps on whose screens `routine` was learned."""
    return {routine.end.app, *(step.contract.app for step in (*routine.steps, *routine.popups) if step.contract)}


def without_values(routine: Routine) -> Routine:
    """`routine` pared, and also without the values that it was run with."""
    return pared(routine).model_copy(update={"parameters": tuple(map(_parameter, routine.parameters))})


def plan_without_values(plan: Plan) -> Plan:
    subtasks = tuple(each.model_copy(update={"outputs": tuple(map(_output, each.outputs))}) for each in plan.subtasks)
    return plan.model_copy(update={"parameters": tuple(map(_parameter, plan.parameters)), "subtasks": subtasks})


def _output(output: Output) -> Output:
    return output.model_copy(update={"place": None if output.place and output.place.lead else output.place})


def _digested(text: str) -> str:
    return text if not text or is_digest(text) else digest(fold(text))


def _parameter(parameter: Parameter) -> Parameter:
    # A number could be guessed from its digest, and is recognised by its shape anyway.
    examples = tuple(map(_digested, parameter.examples)) if parameter.type is Kind.TEXT else ()
    return parameter.model_copy(update={"examples": examples, "spellings": {}})


def _step(step: Step, hide: Hide) -> Step:
    target = step.target and step.target.model_copy(update={"near": hide(step.target.near)})
    return step.model_copy(update={"target": target, "contract": step.contract and _contract(step.contract, hide)})


def _contract(contract: Contract, hide: Hide) -> Contract:
    def selector(each: Selector) -> Selector:
        return each.model_copy(update={"label": hide(each.label), "near": hide(each.near)})

    def fact(each: Fact) -> Fact:
        return each.model_copy(update={"element": selector(each.element), "holds": each.holds and hide(each.holds)})

    facts = {part: tuple(map(fact, getattr(contract, part))) for part in ("required", "forbidden", "states")}
    # A label with a parameter in it has no fixed digest, so such a landmark is dropped.
    marks = (each for each in contract.landmarks if not _is_sentence(each.label))
    only = contract.only and tuple(map(hide, contract.only))
    return contract.model_copy(update={**facts, "landmarks": tuple(map(selector, marks)), "only": only})


def _is_sentence(template: str) -> bool:
    blanks = dict.fromkeys(Template(template).get_identifiers(), "")
    return bool(blanks) and any(map(str.isalnum, fill(template, blanks)))
