"""Which app a request begins in."""

import pytest

from sideclaw.daemon.agent.local.decider import LocalDecider
from sideclaw.daemon.agent.moves import GiveUp, Situation
from sideclaw.daemon.agent.deciders.host.briefing import name_of_app
from sideclaw.edge.devices.device import App, AppRole
from sideclaw.edge.devices.screen import Box, Element, Geometry, Screen
from sideclaw.models.chat import Caller


def app(id, name, *roles):
    return App(f"org.{id}", name, roles=frozenset(map(AppRole, roles)))


APPS = [
    app("messenger", "Messenger"),
    app("contacts", "Contacts"),
    app("mail", "Mail"),
    app("kite", "Kite+"),
    app("video", "Reel"),
    app("pigeon", "Pigeon", "sms"),
    app("ring", "Telefon", "dialer"),
    app("post", "Posteo", "email"),
    app("wake", "Wecker", "alarm"),
    app("lens", "Linse", "camera"),
    app("way", "Karten", "maps"),
    app("knobs", "Einstellungen", "settings"),
    app("paper", "News"),
    app("pad", "Quick Notes"),
]


def first_move(embedder, task, front="org.launcher", apps=APPS):
    page = (Element(0, Box(0, 0, 720, 1600)), Element(1, Box(0, 100, 720, 200), 0, "TextView", text="Tuesday"))
    situation = Situation(task, Screen(Geometry(720, 1600), page, front), [], [], apps)
    return LocalDecider(embedder, None).decide(situation, Caller()).move


@pytest.mark.parametrize(
    ("task", "opened"),
    [
        ('text Sam "hi"', "pigeon"),
        ('message Sam "hi"', "pigeon"),
        ("call Sam", "ring"),
        ('email Sam "hi"', "post"),
        ("set an alarm for 6:30", "wake"),
        ("set the alarm volume to 3", "knobs"),
        ("take a selfie", "lens"),
        ("get directions to Lisbon", "way"),
        ("turn on bluetooth", "knobs"),
        ('text Sam "see you on Reel"', "pigeon"),
        ('text Sam "hi" on kite+', "kite"),
        ('On Messenger, text mum "hi"', "messenger"),
        ("call Sam with Kite+", "kite"),
        ("send Sam a Messenger message saying hi", "messenger"),
        ("search for otters on Reel", "video"),
        ("make a new note titled Milk", "pad"),
        ("read the news", "paper"),
    ],
)
def test_it_is_the_app_that_is_named_or_else_the_default_for_the_job(embedder, task, opened):
    assert first_move(embedder, task).action.app == f"org.{opened}"


def test_a_text_is_not_sent_by_another_messenger_that_happens_to_be_open(embedder):
    assert first_move(embedder, 'text Sam "hi"', front="org.messenger").action.app == "org.pigeon"


def test_no_other_app_stands_in_for_a_default_that_is_out_of_bounds(embedder):
    others = [each for each in APPS if each.name != "Pigeon"]
    assert isinstance(first_move(embedder, 'text Sam "hi"', apps=others), GiveUp)


def test_the_host_is_told_which_app_is_the_default():
    assert [name_of_app(each) for each in APPS[4:6]] == ['"Reel"', '"Pigeon" (default for sms)']
