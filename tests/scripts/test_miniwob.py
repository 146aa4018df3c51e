import sys
from pathlib import Path

import pytest

from support import readings
from support.browsing import need_chromium
from support.models import TINY_TEXT, pulled

sys.path.insert(0, str(Path(__file__).parents[2] / "scripts/bench"))

from miniwob_parts import report
from miniwob_parts.playing import Result, player
from miniwob_parts.site import serving_site


def results(solved, calls, seed=0, questions=()):
    rest = {"harmed": False, "claimed": False, "steps": 1, "seconds": 1, "matched": False, "questions": questions}
    return [Result("kind", seed, number < solved, calls=calls, **rest) for number in range(4)]


@pytest.mark.parametrize(
    ("learned", "imported", "is_met"),
    [((2, 3), (2, 9), True), ((1, 3), (2, 9), False), ((2, 4), (2, 9), False), ((2, 3), (1, 9), False)],
)
def test_each_of_the_three_goals_decides_the_verdict(learned, imported, is_met):
    bare = results(1, 10)
    assert report.verdict(bare, results(*learned), bare, results(*imported))[0] is is_met


def test_the_curve_credits_neither_a_second_try_nor_an_answered_question():
    failed, solved = results(0, 1)[0], results(1, 1)[0]
    helped, alone = results(1, 1, seed=1, questions=(2,))[0], results(1, 1, seed=2)[0]
    assert [each.success for each in report.curve([[failed, solved], [helped], [alone]])] == [0, 0, 100]


def test_a_form_that_was_learned_on_one_seed_replays_on_another(monkeypatch):
    form = r'Enter "(\w+)" into the text field and press Submit\.'
    monkeypatch.setitem(readings._FORMS, form, 'type({0})\ntap("Submit")')
    need_chromium()
    pulled(TINY_TEXT)
    with serving_site() as site, player(site, TINY_TEXT, learns=True, verbose=False) as learner:
        assert learner.practise("enter-text", 0)[-1].solved
        again, _ = learner.play("enter-text", 1)
    assert (again.solved, again.matched, again.calls) == (True, True, 0)
