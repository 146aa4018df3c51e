"""What holds for a learned step on any list or dialog: it finds its own target, and never another."""

from dataclasses import replace

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from sideclaw.daemon.skills.contracts import CheckResult, check, locate
from sideclaw.daemon.skills.learning import Lesson, learn
from sideclaw.daemon.skills.merging import merged
from sideclaw.daemon.skills.paring import without_values
from sideclaw.daemon.skills.routine import Routine, Verb
from sideclaw.daemon.skills.templates import fold
from sideclaw.daemon.skills.trace import Transition
from support.layouts import button, layout, node

WHOLE = (0, 0, 1080, 2400)
# Some are parts of others, and some look like a template or a pattern.
NAMES = st.sampled_from(
    ["Ann", "Ann Lee", "Anna", "Bob", "Zoë", "O'Hara", "$5 plan", "${item}", "C++ (old)", "田中さん"]
)
LISTS = st.lists(NAMES, min_size=2, max_size=6, unique=True)
SENTENCES = st.lists(
    st.sampled_from(["Delete", "all", "not", "this", "note", "3", "$1", "${_}", "für", "?"]), min_size=1, max_size=5
).map(" ".join)
DONE = layout(node(WHOLE, "", node((0, 100, 900, 200), "Details", id="heading")), app="app", activity="Details")
few = settings(max_examples=40)


def listing(titles, switches=False):
    def row(top, title):
        parts = [
            node((0, top, 800, top + 100), title, id="name"),
            node((0, top + 100, 800, top + 200), "more", id="sub"),
        ]
        switch = node((900, top, 1080, top + 200), kind="Switch", id="on", clickable=True, checked=False)
        return node((0, top, 1080, top + 200), "", *parts, *[switch] * switches, clickable=True)

    rows = (row(300 + 200 * number, title) for number, title in enumerate(titles))
    holder = node((0, 300, 1080, 2400), "", *rows, kind="RecyclerView")
    return layout(node(WHOLE, "", node((0, 100, 900, 200), "People", id="bar"), holder), app="app", activity="Main")


def dialog(*lines):
    said = (node((100, 1000 + 60 * n, 900, 1050 + 60 * n), line, id="message") for n, line in enumerate(lines))
    ok = button((700, 1200, 900, 1300), "OK", id="button1")
    return layout(node((50, 900, 1030, 1400), "", *said, ok), app="app", activity="Main")


def taught(request, screen, point):
    tap = Transition(Verb.TAP, screen, DONE, screen.element_at(*point), (point,))
    return learn(Lesson(request, "app", [tap], DONE, {}, taught=True))


def list_row_of(finding):
    return finding.target and (finding.target.box.top - 300) // 200


@few
@given(LISTS, st.lists(NAMES, max_size=6), NAMES, st.booleans())
def test_a_step_finds_the_one_row_that_has_its_value_and_otherwise_nothing(seen, later, wanted, switches):
    routine = taught(f'pick "{seen[1]}"', listing(seen, switches), (990 if switches else 400, 550))
    (step,), (parameter,) = routine.steps, routine.parameters
    assert list_row_of(locate(step, listing(seen, switches), {parameter.name: seen[1]})) == 1
    assert check(routine.end, DONE, {parameter.name: seen[1]}).verdict is CheckResult.HOLDS
    found = locate(step, listing(later, switches), {parameter.name: wanted})
    assert list_row_of(found) == (later.index(wanted) if later.count(wanted) == 1 else None)
    assert (found.verdict is CheckResult.HOLDS) == (found.target is not None)


@few
@given(LISTS, st.sampled_from([{"app": "other"}, {"activity": "Other"}, {"elements": ()}]))
def test_a_contract_never_holds_in_another_app_on_another_page_or_on_an_unread_screen(seen, change):
    routine = taught(f'pick "{seen[0]}"', listing(seen), (400, 350))
    found = locate(routine.steps[0], replace(listing(seen), **change), routine.examples)
    assert (found.verdict is CheckResult.HOLDS, found.target, bool(found.why)) == (False, None, True)


@few
@given(SENTENCES, st.lists(SENTENCES, max_size=2))
def test_a_confirmation_holds_for_its_own_words_alone_also_once_stored_or_forgotten(said, others):
    routine = taught("go on", dialog(said), (800, 1250))
    stored = Routine.model_validate_json(routine.as_stored())
    for each in (stored, without_values(stored), merged(stored, routine)):
        assert locate(each.steps[0], dialog(said), {}).verdict is CheckResult.HOLDS
        holds = locate(each.steps[0], dialog(*others), {}).verdict is CheckResult.HOLDS
        assert holds == (set(map(fold, others)) == {fold(said)})


@few
@given(SENTENCES, st.sampled_from(["3", "12", '"a.jpg"']), st.sampled_from(["7", "$1", '"b c.jpg"', '"$d"']))
def test_a_merged_routine_holds_wherever_either_of_its_runs_did(rest, one, other):
    dialogs = [dialog(f"Move the file {each} {rest}") for each in (one, other)]
    both = merged(*(taught("go on", each, (800, 1250)) for each in dialogs))
    assume(both)
    step = Routine.model_validate_json(both.as_stored()).steps[0]
    assert [locate(step, each, {}).verdict for each in dialogs] == [CheckResult.HOLDS] * 2
    assert locate(step, dialog(f"Erase the file {one} {rest}"), {}).verdict is CheckResult.BROKEN
