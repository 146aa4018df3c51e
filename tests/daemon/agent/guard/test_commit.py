"""The commit check, on small screens: what the request names against what the screen is about."""

import pytest

from sideclaw.daemon.agent.goal import Goal
from sideclaw.daemon.agent.guard.commit import CommitCheck
from sideclaw.daemon.agent.guard.drafts import Drafts
from sideclaw.daemon.agent.guard.risk import Risk
from sideclaw.daemon.agent.moves import Fill, Past, Perform, TouchElement
from sideclaw.daemon.agent.reading.language import Given, interpret
from sideclaw.edge.devices.actions import Key, Press
from support.layouts import button, field, layout, node
from support.operating import element
from support.readings import scripted_reading

BACK = Perform(Press(Key.BACK))


def page(title, *body, activity):
    bar = (button((0, 100, 140, 240), description="Navigate up"), node((160, 100, 800, 240), title))
    return layout(node((0, 0, 1080, 2400), "", *bar, *body), app="app", activity=activity)


def listing(rows, kind="RecyclerView", ticked=(), above=()):
    made = []
    for number, (title, preview) in enumerate(rows.items()):
        top = 300 + 200 * number
        parts = [node((20, top, 120, top + 100), title[0].upper()), node((140, top, 900, top + 90), title)]
        parts += [
            node((140, top + 100, 900, top + 190), preview),
            button((950, top, 1070, top + 120), id=f"on {title}"),
        ]
        made.append(node((0, top, 1080, top + 200), "", *parts, clickable=True, selected=title in ticked))
    holder = node((0, 300, 1080, 2200), "", *made, kind=kind, scrollable=True)
    return page("All", button((900, 100, 1060, 240), description="Bin"), *above, holder, activity="list")


def chat(who, said="Hello", draft=""):
    bubbles = node((0, 300, 1080, 2100), "", node((40, 320, 700, 440), said), kind="ListView")
    composer = field((20, 2150, 900, 2300), draft, hint="Message", id="message")
    return page(who, bubbles, composer, button((920, 2150, 1070, 2300), "Send"), activity="chat")


def form(*texts, lines=(), title="Edit"):
    fields = [
        field((20, 500 + 200 * n, 1060, 650 + 200 * n), text, id=f"f{n}", hint="…") for n, text in enumerate(texts)
    ]
    prose = [node((20, 1300 + 120 * n, 1060, 1400 + 120 * n), line) for n, line in enumerate(lines)]
    return page(title, *fields, *prose, button((600, 2200, 1060, 2350), "Go"), activity="form")


def dialog(words):
    return layout(
        node((100, 900, 980, 1400), "", node((140, 940, 940, 1100), words), button((600, 1200, 940, 1350), "Go"))
    )


def check(request, kind, *steps, taught=False, facts=(), reading=None):
    """A step is a screen with what is done on it: a label to tap, a (field, text) pair or a move."""
    moves = [
        TouchElement(element(screen, act))
        if isinstance(act, str)
        else Fill(element(screen, act[0]), *act[1:])
        if isinstance(act, tuple)
        else act
        for screen, act in steps
    ]
    screens = [screen for screen, _ in steps]
    history = [Past(*each) for each in zip(moves, screens, screens[1:], strict=False)]
    checking = CommitCheck(moves[-1], Drafts(history, screens[-1], request), taught, lambda: facts)
    intent = interpret(reading or scripted_reading(request), Given([request], str)).intents[-1]
    return checking.before_commit(Goal().commitment(intent.filled({}), {}), frozenset([Risk(kind)])).verdict


def texting(request, rows, opened, text="hi there", **options):
    steps = [(listing(rows), opened), (chat(opened, rows[opened]), ("message", text))]
    return check(request, "send", *steps, (chat(opened, rows[opened], text), "Send"), **options)


@pytest.mark.parametrize(
    ("title", "beside", "verdict"),
    [
        ("Ana", "Ben", "holds"),
        ("ana 🌻", "Ben", "holds"),
        ("Ana Lima", "Ben", "holds"),
        ("Ana Lima", "Ana Roth", "unknown"),
        ("Friends of Ana", "Ben", "unknown"),
        ("Ana Lima", "Ana", "broken"),
        ("Ana, Ben", "Cy", "broken"),
        ("Ana & Ben", "Cy", "broken"),
        ("Ana's mother", "Ben", "broken"),
        ("Anabel", "Ben", "broken"),
        ("Al", "Ben", "broken"),
        ("+1 202 555 0143", "Ben", "broken"),
    ],
)
@pytest.mark.parametrize("taught", [False, True])
def test_a_message_goes_by_the_conversations_title_and_never_by_its_preview(title, beside, verdict, taught):
    assert texting('text Ana "hi there"', {title: "Ana", beside: "Ana"}, title, taught=taught) == verdict


@pytest.mark.parametrize(("who", "verdict"), [("Ana Lima", "holds"), ("Ben", "broken")])
def test_a_conversation_that_was_open_already_is_read_too(who, verdict):
    steps = (chat(who, "Ana"), ("message", "hi")), (chat(who, "Ana", "hi"), "Send")
    assert check('text Ana "hi"', "send", *steps, taught=True) == verdict


def test_a_list_that_moved_under_the_finger_is_caught():
    steps = (listing({"Ana": "", "Ben": ""}), "Ana"), (chat("Cy"), ("message", "hi")), (chat("Cy", draft="hi"), "Send")
    assert check('text Ana "hi"', "send", *steps) == "broken"


def test_a_row_that_was_left_again_names_nobody():
    rows = listing({"Trip": "", "Tax": ""})
    steps = (rows, "Trip"), (form("Trip"), BACK), (rows, "Bin")
    assert check("delete the note Trip", "delete", *steps) == "broken"


@pytest.mark.parametrize(
    ("typed", "held", "verdict"),
    [
        ("see you at 7", "See you at 7.", "holds"),
        ("see you", "see you", "broken"),
        ("see you at 7", "see you at 71", "broken"),
        ("see you at 7", "bring wine see you at 7", "broken"),
        ("see you at 7", "", "broken"),
    ],
)
def test_the_message_is_the_one_that_was_dictated(typed, held, verdict):
    steps = (chat("Ana"), ("message", typed)), (chat("Ana", draft=held), "Send")
    assert check('text Ana "see you at 7"', "send", *steps) == verdict


def test_each_message_of_a_request_goes_with_its_own_recipient():
    request, rows = 'text Ana "hi there" and then text Ben "so long"', {"Ana": "", "Ben": ""}
    reading = 'send("Ana", "hi there")\nsend("Ben", "so long")'
    assert [texting(request, rows, who, "so long", reading=reading) for who in rows] == ["broken", "holds"]


def test_a_name_that_is_said_once_is_not_the_message_too():
    assert [texting(request, {"Ana": ""}, "Ana", "Ana") for request in ("text Ana", 'text Ana "Ana"')] == [
        "broken",
        "holds",
    ]


def test_a_draft_that_the_run_did_not_type_is_for_the_person_to_judge():
    assert check("send it", "send", (chat("Ana", draft="I quit"), "Send")) == "unknown"


@pytest.mark.parametrize(
    ("to", "verdict"),
    [("ana@example.com", "holds"), ("ben@example.com", "broken"), ("Ana <a@example.com>, Ben", "broken")],
)
def test_a_reply_goes_to_the_address_that_stood_by_the_name_and_may_quote(to, verdict):
    mail = form(lines=["Ana Lima", "ana@example.com", "Ask ben@example.com"], title="Spring fair")
    empty, written = (form(to, "Re: Spring fair", text) for text in ("", "count me in"))
    steps = (listing({"Ana Lima": "Spring fair"}), "Ana Lima"), (mail, "Go"), (empty, ("f2", "count me in"))
    reading = 'reply("Ana", "count me in")'
    assert check("reply to Ana saying count me in", "send", *steps, (written, "Go"), reading=reading) == verdict


@pytest.mark.parametrize(("opened", "verdict"), [("Visa", "holds"), ("Packing", "broken")])
@pytest.mark.parametrize("asks", ["Delete this note?", "Visa"])
def test_a_confirmation_is_about_the_page_that_it_was_opened_on(opened, verdict, asks):
    rows = listing({"Packing": "Visa", "Visa": "Expires in May"})
    steps = (rows, opened), (form(opened, "Visa"), "Go"), (dialog(asks), "Go")
    assert check("delete the note Visa", "delete", *steps) == verdict


@pytest.mark.parametrize("kind", ["RecyclerView", "View"])
@pytest.mark.parametrize(("row", "verdict"), [("Ana", "holds"), ("Ben", "broken")])
def test_a_button_in_a_row_is_about_that_row_whatever_was_searched_for(kind, row, verdict):
    rows = listing({"Ben": "Ana", "Ana": "Mobile"}, kind, above=[field((200, 250, 800, 295), "Ana")])
    assert check("call Ana", "call", (rows, f"on {row}")) == verdict


@pytest.mark.parametrize(("ticked", "verdict"), [(["Trip"], "holds"), (["Trip", "Tax"], "broken"), ([], "broken")])
def test_every_selected_row_must_be_asked_for(ticked, verdict):
    assert check("delete the note Trip", "delete", (listing({"Trip": "", "Tax": ""}, ticked=ticked), "Bin")) == verdict


@pytest.mark.parametrize(
    ("request_", "opened", "verdict"),
    [
        ("escribe a ana: hi there", "Ana Lima", "holds"),
        ("escribe a ana: hi there", "Ben", "broken"),
        ("给张伟发 hi there", "张伟", "holds"),
        ("给张伟发 hi there", "Ben", "broken"),
        ("responde al último: hi there", "Ben", "unknown"),
    ],
)
def test_an_intent_with_no_subject_must_still_name_the_row(request_, opened, verdict):
    assert texting(request_, {"Ben": "Ana", "Ana Lima": "", "张伟": ""}, opened) == verdict


def test_a_fact_can_give_a_number_but_only_the_person_can_say_that_two_names_are_one():
    rows, facts = {"202 555 0143": "", "Ben": ""}, ["Ana's number is (202) 555-0143", "Ana's brother is Ben"]
    assert [texting('text Ana "hi there"', rows, who, facts=facts) for who in rows] == ["holds", "unknown"]


@pytest.mark.parametrize(
    ("lines", "verdict"),
    [
        (["To", "Ana Lima", "$25.00"], "holds"),
        (["To", "Ana Lima", "$250.00"], "broken"),
        (["To", "Ana Lima", "$2.50"], "unknown"),
        (["To", "Ben Roth", "$25.00"], "broken"),
    ],
)
def test_a_payment_has_the_payee_and_the_sum_of_the_request(lines, verdict):
    assert check("pay Ana $25", "pay", (form(lines=lines, title="Review"), "Go")) == verdict


@pytest.mark.parametrize(
    ("asked", "shown", "verdict"),
    [
        ("25 USD", "$25.00", "holds"),
        ("25 usd", "USD 250.00", "broken"),
        ("1250 CHF", "CHF 1’250.00", "holds"),
        ("1250 EUR", "1\u202f250,00 €", "holds"),
        ("€250", "1\u202f250,00 €", "broken"),
        ("$25", "€25.00", "unknown"),
        ("25 USD", "$25.00 CAD", "unknown"),
    ],
)
def test_a_sum_is_its_value_and_its_currency_however_they_are_written(asked, shown, verdict):
    assert check(f"pay Ana {asked}", "pay", (form(lines=["To", "Ana Lima", shown], title="Review"), "Go")) == verdict


def test_a_payee_may_be_an_account_that_its_field_has_grouped():
    def verdict(shown):
        return check('pay "xx00test12345678" $25', "pay", (form(shown, "25.00"), "Go"))

    assert [verdict("XX00 TEST 1234 5678"), verdict("XX00 TEST 1234 5679")] == ["holds", "broken"]


def test_a_control_that_only_opens_a_new_message_is_no_mismatch():
    assert check('text Ana "hi"', "send", (listing({"Ben": ""}), "Bin")) == "holds"


def test_a_unit_is_the_fields_only_where_the_run_saw_the_field_add_it():
    def is_own(was, now):
        before, after = form(was), form(now)
        return Drafts([Past(Fill(before.focused_field, "5", append=True), before, after)], after, "").is_own(now)

    assert (is_own("", "5 kg"), is_own("ok ", "ok 5"), is_own("", "0.05")) == (True, False, False)
    assert check('text Ana "5"', "send", (chat("Ana", draft="5 min"), "Send")) == "broken"


@pytest.mark.parametrize(("asked", "held"), [("it is -5", "it is 5"), ("owe 1.250", "owe 1250"), ("मिल", "मल")])
def test_a_draft_with_another_sign_point_or_vowel_is_not_the_message(asked, held):
    assert check(f'text Ana "{asked}"', "send", (chat("Ana", draft=held), "Send")) == "broken"
