"""A scripted model holds every schema that it is sent to the strict modes. These are sent to none in other tests."""

import json
from types import SimpleNamespace

from sideclaw.daemon.agent.routines import paraphrase
from sideclaw.daemon.agent.routing.planner import Planner
from sideclaw.edge.devices.device import App
from sideclaw.models.chat import Caller, Message
from sideclaw.models.remote.endpoint import EndpointModel
from sideclaw.models.specs import EndpointSpec
from support.endpoint import stand_in_endpoint
from support.models import ScriptedModel
from support.strict import require_strict


def test_a_plan_with_a_tools_arguments_comes_back_whole_from_a_strict_server():
    grounds = SimpleNamespace(apps=[App("org.example.notes", 'My "Notes"')])
    subtask = {"use": "search", "goal": "find it", "outputs": [], "hints": [], "arguments": '{"query": "rain"}'}
    with stand_in_endpoint(json.dumps({"subtasks": [subtask], "skill": None})) as server:
        model, tools = EndpointModel(EndpointSpec(server.url, "big")), [SimpleNamespace(name="search")]
        planner = Planner(model, None, SimpleNamespace(cold=["a-skill"]), tools, grounds, lambda usage: None)
        plan = planner._ask([Message("user", "Will it rain?")], Caller(), 100)
    require_strict(server.requests[0]["response_format"]["json_schema"]["schema"])
    assert (plan.subtasks[0].arguments, plan.skill) == ({"query": "rain"}, None)


def test_the_values_of_a_paraphrase_can_be_asked_of_a_strict_server(monkeypatch):
    for name, result in {"_stretches": ['6" nails', "nails"], "sentences": ["buy {item}"], "_blank": "buy"}.items():
        monkeypatch.setattr(paraphrase, name, lambda *arguments, result=result: result)
    item = SimpleNamespace(name="item", value=None)
    routine = SimpleNamespace(parameters=[item], requests=["buy {item}"], examples={"item": "milk"})
    skill, model = SimpleNamespace(routine=routine, title="buy milk"), ScriptedModel('{"item": "nails"}')
    assert paraphrase._fill(model, 'get 6" nails', skill, Caller(), lambda usage: None) == {"item": "nails"}
