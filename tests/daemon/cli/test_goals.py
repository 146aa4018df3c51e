"""What `do` shows of a request's goal and answer, and how it refuses what it does not understand."""

from support.daemon import sideclaw, sideclaw_json

BOTH = "turn on dark theme and turn off Wi-Fi"
GOAL = ["turn on dark theme", "turn off Wi-Fi"]


def test_a_dry_run_prints_the_goal_and_neither_wakes_the_phone_nor_keeps_a_skill(rig):
    rig.phone.set(asleep=True)
    printed = sideclaw("do", BOTH, "--dry-run")
    assert (printed.returncode, printed.stdout.splitlines()[0]) == (0, f"Goal: {'; '.join(GOAL)}")
    assert [row.split()[1:] for row in printed.stdout.splitlines()[2:4]] == [[*e.split(), "planned"] for e in GOAL]
    run = sideclaw_json("do", "enable dark theme", "--plan-only")
    assert (run["goal"], run["steps"], run["answer"]) == (GOAL[:1], [], None)
    assert (rig.phone.inputs, rig.phone.conditions.asleep, rig.client.skills().skills) == ([], True, [])


def test_a_run_shows_its_goal_as_it_begins_and_afterwards(rig, tmp_path):
    assert "Goal: open Notes" in sideclaw("do", "open Notes").stderr
    (run,) = rig.client.runs().runs
    assert (run.status, run.goal, run.answer) == ("done", ["open Notes"], None)
    assert "Goal: open Notes" in sideclaw("runs", "show", run.run).stdout
    sideclaw_json("runs", "export", run.run, tmp_path / "run.html")
    assert ">open Notes</p>" in (tmp_path / "run.html").read_text().partition("Read as")[2]
    assert rig.finish(rig.client.for_agent().do("open Mail")).goal == ["open Mail"]


def test_a_question_is_answered_and_changes_nothing(rig):
    run = sideclaw_json("do", "is dark theme on?")
    assert (run["answer"], rig.phone.state["settings"]["dark_theme"]) == ("off", False)
    assert sideclaw("do", "is dark theme on?").stdout.splitlines()[0] == "off"


def test_what_is_not_understood_is_said_and_nothing_is_touched(rig, readings):
    readings["the thing, you know"] = 'unclear("it does not say which thing")'
    run = sideclaw_json("do", "the thing, you know", exit_code=1)
    assert (run["status"], run["error"]["code"], run["goal"]) == ("failed", "not_understood", [])
    assert ("which thing" in run["reason"], rig.phone.inputs) == (True, [])


def test_an_agent_that_is_kept_from_some_apps_is_not_shown_a_plan_that_may_use_them(rig, readings):
    readings["remind Maya in an hour"] = 'send("Maya", later="in an hour")'
    readings["in an hour"] = "in 60 minutes"
    rig.do("remind Maya in an hour")
    assert len(rig.client.for_agent().skills(kind="plan").skills) == 1
    rig.start('[outbound.agent]\napps = ["Notes"]')
    assert rig.client.for_agent().skills(kind="plan").skills == []
