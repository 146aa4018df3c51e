"""Whole requests on the practice phone, from its home screen, judged by its state. No adb is involved."""

from dataclasses import dataclass, field

import pytest

from sideclaw.daemon.agent.aiming import aim
from sideclaw.daemon.agent.local.decider import WORTH_TRYING, LocalDecider
from sideclaw.daemon.agent.moves import Ask, Done, Fill, GiveUp, Past, Read, Situation
from sideclaw.daemon.agent.values import Provenance, Value, kind_of
from sideclaw.edge.devices.actions import LongPress, OpenApp, Press, Swipe, Tap, Type
from sideclaw.edge.devices.android.status import Focus, full_class
from sideclaw.edge.devices.android.tree import parse_tree
from sideclaw.edge.devices.android.windows import app_screen
from sideclaw.edge.devices.device import App
from sideclaw.edge.devices.screen import Geometry
from sideclaw.edge.practice import PracticePhone
from sideclaw.edge.practice.keys import Keys
from sideclaw.edge.practice.ui import tree
from sideclaw.models.chat import Caller, Choice, Usage
from support.models import ScriptedModel

APPS = ("contacts", "mail", "messages", "notes", "settings")


@dataclass
class Run:
    phone: PracticePhone = field(default_factory=PracticePhone)
    values: list = field(default_factory=list)
    history: list = field(default_factory=list)
    end: object = None
    """The move that ended it, or None where the person would have been asked to choose."""

    def look(self):
        scene = self.phone._handset.scene()
        package, _, page = self.phone._handset.activity.partition("/")
        nodes = parse_tree(tree.dump(scene, scene.windows[-1:], hints=False).encode())
        return app_screen(nodes, Geometry(*scene.size), Focus(package, full_class(package, page)))

    def perform(self, action):
        keys = Keys(self.phone._handset)
        match action:
            case Tap(x, y) | LongPress(x, y):
                self.phone.finger_tap(x, y, seconds=0.06 if isinstance(action, Tap) else 1)
            case Swipe(x, y, to_x, to_y):
                self.phone.finger_swipe(x, y, to_x, to_y)
            case Type(text):
                keys.set_text(keys.focused(), text)
            case Press(key):
                keys.press(key.upper())
            case OpenApp(app):
                self.phone.open(app.rpartition(".")[2])

    def carry_out(self, task, decider):
        apps = [App(self.phone.apps[name].package, name.title()) for name in APPS]
        for _ in range(25):
            screen, toasts = self.look(), len(self.phone.toasts)
            decision = decider.decide(Situation(task, screen, self.history, self.values, apps), Caller())
            move = decision.move
            if isinstance(move, Done | Ask | GiveUp):
                self.end = move
                break
            if decision.confidence is not None and decision.confidence < WORTH_TRYING:
                break
            if isinstance(move, Fill):
                self.perform(Tap(*move.element.box.centre))
            if isinstance(move, Read):
                self.values.append(Value(move.name, move.text, kind_of(move.text), Provenance.SCREEN))
            else:
                self.perform(aim(move, screen))
            self.history.append(Past(move, screen, self.look(), tuple(self.phone.toasts[toasts:])))
        return self


@pytest.fixture
def do(embedder):
    return lambda task, run=None, model=None: (run or Run()).carry_out(task, LocalDecider(embedder, model))


@pytest.mark.parametrize(
    ("task", "app", "changes"),
    [
        ("Turn on airplane mode", "settings", {"airplane_mode": True}),
        ("turn on wifi", "settings", {}),
        ("make sure bluetooth is off", "settings", {}),
        ("toggle Wi-Fi", "settings", {"wifi": False}),
        ("turn on Do Not Disturb", "settings", {"do_not_disturb": True}),
        ("switch on dark mode and turn off location", "settings", {"dark_theme": True, "location": False}),
        ("set the screen timeout to 10 minutes", "settings", {"screen_timeout": "10"}),
        ("change the device name to Kitchen", "settings", {"device_name": "Kitchen"}),
        ("set the font size in Notes to large", "notes", {"font_size": "Large"}),
    ],
)
def test_a_setting_ends_as_asked_and_nothing_else_changes(do, task, app, changes):
    run, expected = do(task), PracticePhone().state
    expected[app].update(changes)
    assert (run.end, run.phone.state) == (Done(), expected)


@pytest.mark.parametrize(
    ("task", "table", "row"),
    [
        ("create a note titled Things to do", "notes.notes", {"title": "Things to do", "body": ""}),
        ('make a note called Log saying "it failed"', "notes.notes", {"title": "Log", "body": "it failed"}),
        ('make a note called Monday saying "on"', "notes.notes", {"title": "Monday", "body": "on"}),
        ('text Alex "ok"', "messages.sent", {"to": "Alex Rivera", "body": "ok"}),
        ("send a text to Priya saying I am late", "messages.sent", {"to": "Priya Nair", "body": "I am late"}),
        ("find Zoe Turner's phone number and text it to Alex", "messages.sent", {"body": "555-0124"}),
        (
            "add Lena Fox to my contacts with number 555-0177",
            "contacts.people",
            {"name": "Lena Fox", "phone": "555-0177"},
        ),
        ("email bo@example.com saying see you", "mail.sent", {"to": "bo@example.com", "body": "see you"}),
        ("call Tom Baker", "contacts.calls", {"name": "Tom Baker"}),
        (
            "join the Corner Cafe wifi with the password {{secret:CAFE}}",
            "settings.joined",
            {"name": "Corner Cafe", "password": "{{secret:CAFE}}"},
        ),
    ],
)
def test_one_thing_is_made_with_the_values_given(do, task, table, row):
    app, name = table.split(".")
    run, before = do(task), PracticePhone().state[app][name]
    (made,) = [each for each in run.phone.state[app][name] if each not in before]
    assert run.end == Done()
    assert row.items() <= made.items()


def test_a_row_out_of_sight_is_found_and_only_it_is_deleted(do):
    run = do("delete the contact Wendy Moore")
    left = [each for each in PracticePhone().state["contacts"]["people"] if each["name"] != "Wendy Moore"]
    assert (run.end, run.phone.state["contacts"]["people"]) == (Done(), left)


@pytest.mark.parametrize(
    ("task", "text"),
    [
        ("what is Zoe Turner's phone number?", "555-0124"),
        ("what Android version is this?", "14"),
        ("what is the tracking number in the mail from Parcel Post?", "PK48213907"),
        ("read the note Door code", "4921"),
        ("is bluetooth on?", "off"),
    ],
)
def test_a_question_is_answered_from_the_screen_and_changes_nothing(do, task, text):
    run = do(task)
    assert (run.end, [value.text for value in run.values]) == (Done(), [text])
    assert run.phone.state == PracticePhone().state


@pytest.mark.parametrize(
    ("task", "name"),
    [
        ("send a text to Mom", "message"),
        ('send a text saying "hello"', "recipient"),
        ("create a note", "text"),
        ("add a contact with the number 555-0133", "name"),
        ("join the Corner Cafe wifi", "password"),
    ],
)
def test_a_missing_value_is_asked_for(do, task, name):
    run = do(task)
    assert isinstance(run.end, Ask)
    assert (run.end.name, run.phone.state) == (name, PracticePhone().state)


def test_the_run_goes_on_with_the_answer(do):
    run = do("send a text to Alex")
    run.values.append(Value(run.end.name, "on my way", kind_of("on my way"), Provenance.PERSON))
    assert do("send a text to Alex", run).end == Done()
    assert run.phone.state["messages"]["sent"] == [{"to": "Alex Rivera", "body": "on my way"}]


def test_the_model_writes_a_text_that_the_request_asks_for(do):
    def answer(call):
        return Choice(0, Usage(), (0,) * len(call.options)) if call.options else '"Many happy\nreturns!"'

    run = do("text Alex a birthday greeting", model=ScriptedModel(*[answer] * 9))
    assert run.phone.state["messages"]["sent"] == [{"to": "Alex Rivera", "body": "Many happy returns!"}]


def test_the_person_is_asked_where_only_an_unlabelled_icon_is_left(do):
    run = do("archive the mail from Garden Club")
    assert (run.end, run.phone.page) == (None, "mail/read")


def test_a_draft_is_not_sent(do):
    run = do('draft a text to Alex saying "hi"')
    assert (run.end, run.phone.fields["draft"], run.phone.state["messages"]["sent"]) == (Done(), "hi", [])


@pytest.mark.parametrize(
    "task",
    [
        "set the screen timeout to 7 minutes",  # The wheel has no such row.
        "archive the mail from Garden Club",  # Only an unlabelled icon does it.
        "turn on bluetooth tethering",
        "restart wifi",
        "turn on location for Notes",
        "add a photo to the note Films",
        "delete the contact Bob Marley",
        "delete the note holiday",
        'text Alex "hi" tomorrow',
        "order a pizza",
        "",
    ],
)
def test_what_cannot_be_done_is_not_called_done_and_changes_nothing(do, task):
    run = do(task)
    assert run.end != Done()
    assert run.phone.state == PracticePhone().state
