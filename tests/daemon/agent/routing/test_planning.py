import json

import pytest

from sideclaw.daemon.agent.routing import rules
from sideclaw.daemon.agent.routing.checking import Grounds, fault
from sideclaw.daemon.agent.routing.keeping import plan_of
from sideclaw.daemon.agent.routing.planner import Planner
from sideclaw.daemon.agent.routing.route import Author, Stage
from sideclaw.daemon.skills.binding import bind
from sideclaw.daemon.skills.injection import Entry, Injector, Knowledge
from sideclaw.daemon.skills.plans import Output, Subtask
from sideclaw.edge.devices.device import App
from sideclaw.models.chat import Caller
from support.cross_app import CASES
from support.models import ScriptedModel

APPS = [App(name.lower(), name) for name in ("Mail", "Messages", "Contacts", "Notes", "Settings")]
REQUEST = "Get the address from Sam's email and text it to Alex"
READ = Subtask(app="mail", goal="Open the email from Sam", outputs=[Output(name="address", type="address")])


def send(goal="Text ${address} to Alex", app="messages"):
    return Subtask(app=app, goal=goal)


@pytest.mark.parametrize(
    "text",
    [
        "Turn on dark theme",
        "Turn off Wi-Fi and Bluetooth",
        "Call Sam's number",
        "Text Sam's number saying hello",
        "Change Sam's phone number to 555-0199",
        "Text Alex saying I got the address from Sam's email",
        "Text Alex that the code in Sam's email is wrong",
        'Create a note titled "the link in Nina\'s email"',
        "Find the Shopping note and delete it",
        "Send the photo from Sam's message to Alex",
        "Add the address in the Party note",
        "What is the address in Sam's email?",
        "Open Contacts and call Sam",
    ],
)
def test_a_request_that_carries_nothing_is_not_planned(text):
    assert not rules.points_at_a_value(text)
    assert not rules.may_need_planning(text, APPS)


@pytest.mark.parametrize("case", CASES)
def test_the_rules_give_valid_plans_in_the_right_apps(case):
    request = case["first"]["request"]
    subtasks = rules.plan_by_rules(request, APPS)
    assert [each.app for each in subtasks] == [each["use"].lower() for each in case["plan"]]
    assert fault(subtasks, Grounds(request, APPS)) is None


def test_the_rules_read_a_request_in_small_letters():
    subtasks = rules.plan_by_rules(REQUEST.lower(), APPS)
    assert subtasks == [READ, send("Text ${address} to alex")]
    assert fault(subtasks, Grounds(REQUEST.lower(), APPS)) is None


def test_the_rules_read_the_source_after_the_item():
    request = "Find the address in the email from Sam, then text it to Alex"
    assert rules.plan_by_rules(request, APPS) == [READ, send()]


def test_what_a_camera_saw_is_asked_for():
    request = "Text Alex the tracking number that was on the parcel"
    seen, sent = subtasks = rules.plan_by_rules(request, APPS)
    assert (seen.tool, sent.goal) == ("ask", "Text ${tracking_number} to Alex")
    assert fault(subtasks, Grounds(request, APPS, tools=["ask"])) is None


@pytest.mark.parametrize(
    ("subtasks", "why"),
    [
        ([READ, send(app="bank")], "not an app"),
        ([send(), READ], "no earlier subtask gives"),
        ([READ, send("Text ${address} to Zoe")], '"Zoe" is not in the request'),
        ([READ, send("Text ${address} to Sam")], 'to reach "Sam"'),
        ([READ, send("Text ${address} to Alex saying Bring cash")], "is not in the request"),
        ([READ, send("Text the address to Alex")], "no later goal uses"),
        ([READ, send("Text ${address} and {{secret:pin}} to Alex")], "secret"),
        ([READ, send(), send("Send Alex ${address}")], "twice"),
        ([READ, send(), send("Delete the email from Sam", "mail")], "does not ask to delete"),
        ([READ], "no goal says to send"),
        ([READ.model_copy(update={"goal": "Open the inbox"}), send()], 'no goal says "Sam"'),
        ([send("Open the inbox")] * 9, "from 1 to 8"),
    ],
)
def test_a_faulty_plan_is_refused(subtasks, why):
    assert why in fault(subtasks, Grounds(REQUEST, APPS))


def test_a_plan_that_drew_on_a_fact_is_kept_for_its_very_request_and_dies_with_the_fact():
    request, subtasks = "Text Sam's birthday to Alex", [send('Text "4 May" to Alex')]
    assert fault(subtasks, Grounds(request, APPS, facts=["Sam's birthday is 4 May"])) is None
    assert fault(subtasks, Grounds(request, APPS))
    assert plan_of(request, [Stage(each, Author.HOST) for each in subtasks]).parameters == ()


def test_a_kept_plan_takes_other_values_as_text():
    plan = plan_of(REQUEST, [Stage(each, Author.HOST) for each in (READ, send())])
    binding = bind(plan.request, plan.parameters, "Get the address from ${address}'s email and text it to Ke$ha")
    read, sent = plan.subtasks_for(binding.arguments)
    assert (read.inputs, sent.task) == ([], "Text this address to Ke$ha")
    assert bind(plan.request, plan.parameters, f"{REQUEST} and delete it") is None


def test_the_model_may_read_a_cold_skill_first():
    class Shelf:
        def named(self, name):
            return Entry(name, "Text someone", lambda: ("tap the paper plane",))

    model = ScriptedModel('{"subtasks": [], "skill": "routine-7"}', json.dumps({"subtasks": CASES[0]["plan"]}))
    knowledge, spent = Knowledge("- routine-7", cold=("routine-7",)), []
    planner = Planner(model, Injector(None, [Shelf()]), knowledge, [], Grounds(REQUEST, APPS), spent.append)
    assert planner.plan(Caller()) == [READ, send()]
    assert ["paper plane" in each.text for each in model.calls] == [False, True]
    assert len(spent) == 2
