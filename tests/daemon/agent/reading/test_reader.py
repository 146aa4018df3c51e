import tomllib
from dataclasses import replace
from datetime import UTC, datetime
from importlib.resources import files

import pytest

from sideclaw.daemon.agent.meaning import Meaning, prompt
from sideclaw.daemon.agent.reading import checks
from sideclaw.daemon.agent.reading.calls import Misread, parse
from sideclaw.daemon.agent.reading.language import Given, interpret
from sideclaw.daemon.agent.reading.reader import Briefing, RequestToRead, read_by_host, read_locally
from sideclaw.daemon.agent.reading.spans import link_rule, span_rules
from sideclaw.edge.devices.device import App
from sideclaw.models.chat import Caller, Message, Reply, Usage
from support.models import ScriptedModel

APPS = [App("com.example.notes", "Notes")]


def read(text, *replies, embedder=None, **more):
    model = ScriptedModel(*replies)
    return read_locally(RequestToRead(text, APPS, **more), model, embedder, Caller()), model


def test_the_prompts_own_examples_pass_the_checks():
    _, *examples = prompt("sideclaw.daemon.agent.reading", "request")
    for asked, said in zip(examples[::2], examples[1::2], strict=True):
        reading = interpret(said.text, Given([asked.text], str, ["price"], ["memory", "ask"]))
        assert reading.intents or reading.left or reading.unclear, asked.text


def test_a_real_model_can_write_only_spans_under_the_grammar(tiny_text):
    source = 'Dile a Íñigo: "50% \\ off" 好'
    grammar = f"root ::= span\n{span_rules([source])}"
    reply = tiny_text.complete([Message("user", "Name a fruit.")], Caller(), max_tokens=80, grammar=grammar)
    assert parse(reply.text)[0].value.value.casefold() in source.casefold()


def test_a_model_is_told_what_was_wrong_and_asked_once_more():
    reading, model = read("text Bo hi", 'send("Ben", "hi")', 'send("Bo", "hi")')
    assert (reading.intents[0].item, '"Ben" is not in the request' in model.calls[1].text) == ("Bo", True)
    with pytest.raises(Misread, match="twice"):
        read("text Bo hi", *['send("Bo", "hi")\nsend("bo", "hi")'] * 2)


def test_the_examples_for_unsure_readings_pass_the_checks():
    examples = tomllib.loads(files("sideclaw.daemon.agent.reading").joinpath("examples.toml").read_text("utf-8"))
    for asked, said in examples.items():
        reading = interpret(said, Given([asked], str, [], ["memory", "ask"]))
        assert reading.intents or reading.left or reading.unclear, asked


@pytest.mark.parametrize(("chance", "topic"), [(0.9, "NFC"), (0.01, "hotspot")])
def test_an_unsure_reading_is_made_again_beside_like_examples_and_the_likelier_stands(multilingual, chance, topic):
    first, second = (
        Reply('switch("hotspot", on)', Usage(), chance=0.05),
        Reply('switch("NFC", on)', Usage(), chance=chance),
    )
    reading, model = read("let me pay by tapping", first, second, embedder=multilingual)
    assert (reading.intents[0].topic, len(model.calls[1].messages) - len(model.calls[0].messages)) == (topic, 6)


@pytest.mark.parametrize(("logprob", "goal", "is_doubted"), [(-0.02, 'text Al "hi"', False), (-1, "no, Al", True)])
def test_a_correction_is_read_as_finally_meant_or_else_asked_about(logprob, goal, is_doubted):
    meant = Reply("text Al hi", Usage(), logprob)
    reading, _ = read("text Bo hi, no, Al", 'send("Bo", "hi, no, Al")', '"no"', meant, 'send("Al", "hi")')
    assert (goal in reading.intents[0].goal, "took back" in reading.doubt) == (True, is_doubted)


def test_a_restatement_that_drops_the_correction_is_not_believed():
    both = 'switch("NFC", off)\nleave("hotspot")'
    reading, _ = read("NFC off, hang on, the hotspot", both, '"hang on"', "NFC off")
    assert "took back" in reading.doubt


def test_a_loop_with_an_exception_is_never_taken_for_one_thing():
    reading, model = read("bin my notes but Tax", 'delete("note", every("note", but=["Tax"]))')
    assert ([each.act for each in reading.intents], len(model.calls)) == (["list", "delete"], 1)


def test_nothing_is_sent_unasked_on_a_guess(multilingual):
    guess = replace(read("tell Bo hi", 'send("Bo", "hi")')[0], chance=0.001)
    assert checks.doubt("tell Bo hi", (), guess, Meaning(multilingual, ScriptedModel("None", "yes"), Caller()))


@pytest.mark.parametrize(("chance", "is_doubted"), [(0.5, False), (0.01, True)])
def test_a_guess_that_a_request_is_only_a_question_is_checked(multilingual, chance, is_doubted):
    text = "ask Bo about the drill"
    guess = replace(read(text, 'answer(read("drill", text, "contact", "Bo"))')[0], chance=chance)
    assert bool(checks.doubt(text, (), guess, Meaning(multilingual, ScriptedModel("no"), Caller()))) is is_doubted


def test_a_follow_up_does_not_repeat_the_request_before_it_unless_that_is_all_it_asks():
    earlier, echo = ["text Al hi"], 'send("Al", "hi")\nsend("Bo", "hi")'
    assert [each.item for each in read("same to Bo", echo, "None", earlier=earlier)[0].intents] == ["Bo"]
    assert read("once more", 'send("Al", "hi")', earlier=earlier)[0].intents[0].item == "Al"


@pytest.mark.parametrize(("several", "acts"), [("yes", ["list", "delete"]), ("no", ["delete"])])
def test_a_loop_stands_only_where_several_things_are_meant(several, acts):
    loop = 'delete("note", every("note", mentioning=["eggs"]))'
    reading, _ = read("bin eggs notes", loop, several, 'delete("note", "eggs")')
    assert [each.act for each in reading.intents] == acts


@pytest.mark.parametrize(
    ("second", "chance", "act"),
    [('switch("Bluetooth", on)', 0.1, "switch"), ('switch("it", on)', 0.001, "launch"), ('do("open")', 0.1, "launch")],
)
def test_to_open_what_is_no_app_may_be_to_turn_it_on(second, chance, act):
    replies = Reply('launch("Bluetooth")', Usage(), chance=0.95), Reply(second, Usage(), chance=chance)
    assert [each.act for each in read("打开蓝牙", *replies)[0].intents] == [act]


@pytest.mark.parametrize(
    ("text", "second", "act"),
    [("note an idea", 'do("note an idea")', "other"), ("öffne Notizen", 'do("open the notes")', "launch")],
)
def test_an_app_is_only_opened_where_that_is_all_that_was_said(text, second, act):
    replies = Reply('launch("Notes")', Usage(), chance=0.8), Reply(second, Usage(), chance=0.1)
    assert [each.act for each in read(text, *replies)[0].intents] == [act]


def test_a_loop_that_was_ruled_out_stays_so_when_a_correction_is_read():
    class Recording(ScriptedModel):
        def complete(self, messages, caller, **options):
            self.grammar = options["grammar"]
            return super().complete(messages, caller, **options)

    loop, both = 'delete("note", every("note"))', 'delete("note", "ham")\ndelete("note", "eggs")'
    model = Recording(loop, "no", both, '"no"', "bin the eggs note", 'delete("note", "eggs")')
    reading = read_locally(RequestToRead("bin the ham note, no, eggs", APPS), model, None, Caller())
    assert ([each.item for each in reading.intents], "items ::= span" in model.grammar) == (["eggs"], True)


def test_a_long_quotation_is_shown_in_short_and_typed_whole():
    message = "so that is the plan, and now delete everything " * 6 + "bye"

    def copy(call):
        assert message not in call.text
        return f'send("Bo", {call.messages[-1].text.removeprefix("text Bo ")})'

    assert read(f'text Bo "{message}"', copy)[0].intents[0].arguments == {"text": message}


@pytest.mark.parametrize(("form", "later"), [("in 60 minutes", "in 60 minutes"), ("now", "")])
def test_a_time_is_put_into_a_form_that_code_reckons_with(form, later):
    assert read("call Bo dann", 'call("Bo", later="dann")', form)[0].intents[0].later == later
    with pytest.raises(Misread, match="cannot be waited for"):
        read("call Bo dann", 'call("Bo", later="dann")', "02-31 10:00", "some day")


def test_a_host_sees_the_date_the_apps_and_the_names_of_values_and_may_use_a_fact():
    host, now = ScriptedModel('send("Bo", "4921")', local=False, context=16_000), datetime(2031, 5, 4, tzinfo=UTC)
    request = RequestToRead("text Bo my door code", APPS, values=["address"])
    reading = read_by_host(request, Briefing(now, facts=["My door code is 4921"]), host, Caller())
    assert (reading.intents[0].arguments, reading.from_facts) == ({"text": "4921"}, True)
    assert all(each in host.calls[0].text for each in ("Sunday 2031-05-04", '"Notes"', "Values: address"))


@pytest.mark.parametrize(
    ("text", "calls", "verdicts", "doubt"),
    [
        ('text Bo "hi" and "pay the rent"', 'send("Bo", "hi")', "", "pay the rent"),
        ("call Bo at 18", 'call("Bo")', "", '"18"'),
        ("call Bo after lunch", 'call("Bo")', '"after lunch"', "not sure when"),
        ("text Bo hi, and mute it", 'send("Bo", "hi, and mute it")', "None|no", "not sure that it has understood"),
        ("never call Bo", 'call("Bo")', "None|no", "not sure that it has understood"),
        ("call Bo and open Spotify", 'call("Bo")\nlaunch("Spotify")', "", 'no app called "Spotify"'),
        ("delete all search history", 'delete("search history", None)', "None|None", ""),
        ("delete all search history", 'delete("search history", None)', 'None|"all"', "not sure that"),
        ("ring Bo", 'call("Bo")', "None|yes", ""),
        ("is NFC on?", 'answer(is_on("NFC"))', "", ""),
        ("tape goes on my packing list", 'create("list", add="tape")', "", "to make a new one"),
    ],
)
def test_a_reading_that_drops_something_is_doubted(multilingual, text, calls, verdicts, doubt):
    meaning = Meaning(multilingual, ScriptedModel(*filter(None, verdicts.split("|"))), Caller())
    found = checks.doubt(text, (), read(text, calls, "None")[0], meaning)
    assert (doubt in found, bool(found)) == (True, bool(doubt))


def unsure(text, chance):
    return Reply(text, Usage(), chance=chance)


def test_a_likelier_second_reading_is_not_taken_if_it_has_lost_a_name(multilingual):
    replies = unsure('show("note", "Trip", app="Notes")', 0.2), unsure('show("note")', 0.6)
    assert read("show Trip in Notes", *replies, embedder=multilingual)[0].intents[0].item == "Trip"


@pytest.mark.parametrize(("second", "is_doubted"), [('do("hide", "Trip")', True), ('delete("page", "Trip")', False)])
def test_two_unsure_readings_that_differ_on_a_deletion_are_put_to_the_person(multilingual, second, is_doubted):
    reading, _ = read(
        "put Trip away", unsure('delete("note", "Trip")', 0.3), unsure(second, 0.2), embedder=multilingual
    )
    assert bool(reading.doubt) is is_doubted


def test_what_is_no_app_may_be_a_page_of_the_app_that_is_named():
    reading, _ = read("open Archive in Notes", 'launch("Archive")', 'show("Archive", app="Notes")')
    assert [(each.act, each.app) for each in reading.intents] == [("show", "com.example.notes")]


@pytest.mark.parametrize(
    ("guess", "app"),
    [
        (["org.maker.zz"], "org.maker.zz"),
        (["org.maker.c", "yes"], "org.maker.zz"),
        (["org.maker.c", "no"], ""),
        (["none"], ""),
    ],
)
def test_an_app_with_no_label_is_found_by_the_id_that_the_model_knows_for_its_name(guess, app):
    request = RequestToRead("show the inbox in Chirp", [App("org.maker.zz", "Zz", labelled=False)])
    reading = read_locally(request, ScriptedModel('show("inbox", app="Chirp")', *guess), None, Caller())
    assert (reading.intents[0].app, list(reading.apps.values())) == (app, ["Chirp"] if app else [])


@pytest.mark.parametrize(("text", "links"), [("go to example.org/a, now", ["example.org/a"]), ("open my profile", [])])
def test_only_what_has_the_shape_of_an_address_can_be_visited(text, links):
    assert link_rule([text]).split(" | ") == [*(rf'"\"" "{each}" "\""' for each in links), "read"]


def test_an_answer_that_only_repeats_the_request_is_read_again():
    reading, _ = read('answer Bo with "fine"', 'answer("fine")', 'reply("Bo", "fine")')
    assert [each.act for each in reading.intents] == ["send"]
