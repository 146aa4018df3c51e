"""This version opens the bank, the export and the config of every release, and loses nothing of them.

Each release has a folder, which make_fixtures.py wrote and which is never edited. What a later release added is tested
on that release and on all after it.
"""

import json
import shutil
import sqlite3
import time
import tomllib
from contextlib import closing
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import pytest
from PIL import Image

from sideclaw.daemon import clocks
from sideclaw.daemon.bank.bank import Bank
from sideclaw.daemon.service import daemon as wiring
from sideclaw.daemon.service.config import load_config
from sideclaw.edge.practice import PracticePhone
from support.clips import screen
from support.cross_app import changes, snapshot
from support.operating import Rig
from support.raw_cameras import encoded
from support.replays import played
from support.waiting import wait_until
from support.watching import refusal, room_jpeg

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/config.toml"))
KEEP_ALL = "[retention]\nframe_days = 36500\nrun_days = 36500\nfree_mb = 0\n[cards]\nevolve = false\n"
YEAR = 365 * 86_400
RENAMED = {"embeddings": "text_embeddings"}
MAY_BE_EMPTY = {"sketches": "It is made anew from the embeddings, and only once there are over 16,000 pictures."}


def since(first):
    def number(name):
        return [int(part) for part in name.split(".")]

    later = [each for each in RELEASES if number(each.name) >= number(first)]
    return pytest.mark.parametrize("release", later, ids=lambda folder: folder.name)


every_release = since("0.1.0")
every_bank = pytest.mark.parametrize(
    ("release", "bank_name"),
    [
        pytest.param(each, bank.name, id=f"{each.name}-{bank.stem}")
        for each in RELEASES
        for bank in sorted(each.glob("*.db"))
    ],
)


def query(path, sql, *values):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(sql, values).fetchall()


def row_counts(path):
    """Without the tables that SQLite keeps for itself and for its word indexes."""
    tables = query(
        path, "SELECT name FROM pragma_table_list WHERE type IN ('table', 'virtual') AND name NOT LIKE 'sqlite%'"
    )
    return {name: query(path, f"SELECT count(*) FROM {name}")[0][0] for (name,) in tables}


def as_far_as(given, found):
    """`found`, without the keys that `given` lacks."""
    if isinstance(given, dict) and isinstance(found, dict):
        return {key: as_far_as(given[key], value) for key, value in found.items() if key in given}
    if isinstance(given, list) and isinstance(found, list) and len(given) == len(found):
        return list(map(as_far_as, given, found))
    return found


def replays(rig):
    assert rig.replay("jot down Lantern").status == "done"
    assert rig.phone.state["notes"]["notes"][-1]["title"] == "Lantern"
    assert rig.replay("Get the address from Sam's email and text it to Maya", allow=["send"]).status == "done"
    assert rig.phone.state["messages"]["sent"][-1] == {"to": "Maya Patel", "body": "42 Maple Street, Springfield"}


def replays_whole_goals(rig):
    state = rig.phone.state
    assert (rig.replay("if Wi-Fi is on, turn on Bluetooth").status, state["settings"]["bluetooth"]) == ("done", True)
    assert rig.replay("what is Tom Baker's phone number?").answer == "555-0120"
    assert rig.replay("is Wi-Fi on?").answer == "on"
    assert rig.replay("how many notes do I have?").answer == str(len(state["notes"]["notes"]))
    assert rig.replay("delete the notes with eggs but Shopping", allow=["delete"]).status == "done"
    assert "Pancakes" not in [each["title"] for each in state["notes"]["notes"]]
    assert ["Small", "Medium", "Large"] in [each.options for each in rig.client.app_map("Notes").pages]


def approved(rig, task):
    """The waiting run of that request, approved for as long as it asks."""
    (run,) = (each for each in rig.client.runs().runs if each.pending and each.task.startswith(task))
    for _ in range(3):
        run = rig.finish(rig.client.approve(run.run)) if run.pending else run
    return run


@pytest.fixture
def bank_name():
    return "bank.db"


@pytest.fixture
def stopped(release, bank_name, scratch_home, adb_server, runtime, embedder, tiny_text, monkeypatch):
    """A copy of the release's home, beside the phone that it knows. No approval has expired, and no schedule is due."""
    # Without a time server's word, schedules would wait some minutes before they trust the clock.
    monkeypatch.setattr(clocks, "synchronized", lambda: time.time() - 1)
    monkeypatch.setattr(wiring, "Runtime", lambda *_, **__: runtime)
    monkeypatch.setattr(runtime, "close", lambda: None)
    bank = Path(shutil.copy(release / bank_name, scratch_home / "bank.db"))
    if bank_name == "bank.db":
        shutil.copytree(release / "frames", scratch_home / "frames")
        for each in release.glob("home/*"):
            shutil.copy(each, scratch_home)
    Bank(bank).close()
    query(bank, "UPDATE runs SET pending = json_remove(pending, '$.expires', '$.deadline') WHERE pending IS NOT NULL")
    query(bank, "UPDATE triggers SET at = at + ?", 100 * YEAR)
    query(bank, "UPDATE triggers SET reached = ?, epoch = NULL WHERE cron IS NOT NULL", time.time())
    ((serial,),) = query(bank, "SELECT serial FROM devices")
    with PracticePhone(serial=serial, stock_only=True) as phone:
        query(bank, "UPDATE devices SET address = ?", phone.address)
        yield (rig := Rig(phone, scratch_home))
        rig.stop()
        adb_server.client.disconnect(phone.address)


@pytest.fixture
def opened(stopped):
    return stopped.start(KEEP_ALL)


def fired_runs(rig, count):
    """The outcome of each run that a trigger or a schedule started, by its request."""

    def started():
        found = [each for each in rig.client.runs().runs if each.origin == "trigger"]
        return len(found) >= count and found

    return {each.task: rig.finish(each).status for each in wait_until(started)}


def test_this_version_has_a_folder_with_rows_in_every_table(tmp_path):
    banks = sorted(Path(__file__).with_name(version("sideclaw")).glob("*.db"))
    assert banks, "Write this release's config.toml, and run make_fixtures.py"
    counts = [row_counts(shutil.copy(each, tmp_path)) for each in banks]
    assert {name for name in counts[0] if not any(each[name] for each in counts)} == MAY_BE_EMPTY.keys()


@every_bank
def test_an_upgraded_bank_has_the_schema_of_a_new_one_and_all_its_rows(release, bank_name, tmp_path):
    def schema(path):
        Bank(path).close()
        names = "SELECT type, name, (SELECT group_concat(name || ' ' || type) FROM pragma_table_info(each.name))"
        return sorted(query(path, f"{names} FROM sqlite_schema AS each"), key=str)

    before = row_counts(bank := Path(shutil.copy(release / bank_name, tmp_path)))
    assert schema(bank) == schema(tmp_path / "new.db")
    after = row_counts(bank)
    assert [name for name, count in before.items() if after[RENAMED.get(name, name)] < count] == []
    assert query(bank, "PRAGMA foreign_key_check") == []


@every_bank
def test_every_run_skill_and_map_of_a_bank_can_be_shown(opened):
    client, counts = opened.client, row_counts(opened.home / "bank.db")
    runs = [client.run(each.run) for each in client.runs(1000).runs]
    screens = [client.step_screen(run.run, step.number) for run in runs for step in run.steps]
    assert (len(runs), len(screens)) == (counts["runs"], counts["steps"])
    skills = [client.skill(each.skill) for each in client.skills().skills if each.kind != "card"]
    assert len(skills) == counts["skills"] + counts["plans"]
    assert len([client.app_map(each.app) for each in client.app_maps().maps]) == counts["app_maps"]
    assert len(client.triggers().triggers) == counts["triggers"]


@every_release
def test_a_bank_holds_what_was_done_seen_and_learned(opened):
    client = opened.client
    runs = {run.task: run for run in client.runs(1000).runs}
    carried = runs["Get the address from Sam's email and text it to Alex"]
    assert (carried.status, carried.outputs["address"].value) == ("done", "42 Maple Street, Springfield")
    assert [each.app for each in carried.subtasks] == ["com.practice.mail", "com.practice.messages"]
    shapes = [e for run in runs.values() for step in run.steps for e in client.step_screen(run.run, step.number).shapes]
    assert {"New note", "Sam Carter"} <= {each.text for each in shapes}
    assert client.events(run=carried.run).events[-1].type == "done"

    asked = runs["What is under Shopping?"]
    assert (asked.answer, Path(asked.evidence[0].frame).read_bytes()[:2]) == ("Bread, apples, coffee", b"\xff\xd8")
    notes, display = client.timeline(source="desk").keyframes
    assert client.search("apples").keyframes == [notes]
    assert client.search("the brightness of a display", similar=True).keyframes[0] == display

    skills = [client.skill(each.skill) for each in client.skills().skills]
    assert {(each.kind, each.origin) for each in skills} >= {
        ("routine", "taught"),
        ("routine", "learned"),
        ("plan", "learned"),
        ("card", "written"),
        ("card", "evolved"),
    }
    assert [(each.version, len(each.earlier)) for each in skills if each.origin == "taught"] == [(2, 1)]
    assert [each.action for each in client.changes().changes] == ["imported", "admitted"]
    assert {each.kind for each in client.memories().memories} >= {"fact", "example", "lesson"}
    assert "4 Elm Road" in client.search_memories("where do I live").memories[0].text
    assert [(each.condition, each.region, each.cron, each.task) for each in client.triggers().triggers[:2]] == [
        ('the screen says "Delivered"', (0, 0, 1, 0.5), None, None),
        (None, None, "30 7 29 2 *", "jot down Leap day"),
    ]


@every_release
def test_a_banks_blocked_run_goes_on_and_its_skills_replay(opened):
    (blocked,) = opened.client.status().bank.blocked_runs
    assert opened.finish(opened.client.answer(blocked, "on my way")).pending.risks == ["send"]
    assert opened.finish(opened.client.approve(blocked)).status == "done"
    assert opened.phone.state["messages"]["sent"] == [{"to": "Maya Patel", "body": "on my way"}]
    replays(opened)


@every_release
def test_a_banks_triggers_fire_and_carry_out_their_requests(opened):
    def waiting():
        return [each for each in opened.client.triggers().triggers if "Delivered" in (each.condition or "")]

    tasks = [each.task for each in waiting() if each.task]
    opened.client.push("desk", encoded(Image.fromarray(screen("Delivered", size=(540, 900)))))
    wait_until(lambda: all(each.fired == 1 for each in waiting()), 120)
    for task in tasks:
        assert fired_runs(opened, len(tasks))[task] == "done"
        assert task.removeprefix("jot down ") in [each["title"] for each in opened.phone.state["notes"]["notes"]]


@every_release
def test_a_banks_schedules_carry_out_their_requests(stopped):
    """The last leap day was missed, and is still wanted. What was put off is due now."""
    bank, now = stopped.home / "bank.db", time.time()
    query(bank, "UPDATE triggers SET reached = ?, expires = ? WHERE cron IS NOT NULL", now - 9 * YEAR, 9 * YEAR)
    put_off = query(bank, "UPDATE triggers SET at = ? WHERE at IS NOT NULL RETURNING task", now - YEAR)
    ((digests,),) = query(bank, "SELECT count(*) FROM triggers WHERE digest")
    tasks = ["jot down Leap day", *(task for (task,) in put_off)]
    assert fired_runs(stopped.start(KEEP_ALL), len(tasks)) == dict.fromkeys(tasks, "done")
    assert stopped.phone.state["notes"]["notes"][-1]["title"] == "Leap day"
    assert stopped.phone.state["settings"]["dark_theme"] == bool(put_off)
    wait_until(lambda: [each.type for each in stopped.client.events(limit=10_000).events].count("digest") == digests)


@since("0.2.0")
def test_a_banks_conditions_loops_questions_and_maps_serve_again(opened):
    replays_whole_goals(opened)


@since("0.2.0")
def test_an_exports_conditions_loops_questions_and_maps_serve_again(release, rig):
    rig.client.import_bank(release / "export.json")
    replays_whole_goals(rig)


@since("0.2.0")
def test_a_home_holds_what_was_tracked_named_heard_recorded_and_corrected(opened):
    client = opened.client
    shut, opened_gate, with_cat, _ = client.timeline(source="yard").keyframes
    assert [each.what.split()[0].rstrip(",") for each in client.digest(source="yard", since=0).events].count(
        "Milo"
    ) == 1
    assert client.search("milo").keyframes == [with_cat]
    assert opened_gate in (found := client.search("gate open").keyframes)
    assert shut not in found
    assert [(each.name, each.mask) for each in client.zones().zones] == [("lawn", False), ("street", True)]

    (said,) = client.search("meeting").utterances
    assert (said.source, said.text) == ("memo", "The meeting has moved to Thursday.")
    assert [run.utterances for run in client.runs().runs if "meeting" in run.task] == [[said]]
    assert played(client.timeline(source="door").keyframes[0].clip)[0].rotation == -90
    assert (client.source("door").state, client.secrets().secrets) == ("paused", ["locker"])

    assert opened.finish(client.ask("Which theme does Display offer?", source="desk")).reason.startswith("As you corr")
    assert [each.reading for each in client.triggers().triggers if each.source in ("yard", "memo")] == [
        "any cat (lawn)",
        "gate: open, as in your examples",
        "the shed is lit",
        'someone says "meeting"',
    ]


@since("0.2.0")
@pytest.mark.parametrize("bank_name", ["held.db"])
def test_what_was_held_back_stays_so_until_it_is_released(stopped, tmp_path):
    told = tmp_path / "told"
    client = stopped.start(f'{KEEP_ALL}[notify]\ncommand = "tee"\nargs = ["-a", "{told}"]\n').client
    assert fired_runs(stopped, 1) == {"open Notes": "failed"}, "It waited when the machine was switched off"
    wait_until(lambda: told.exists() and '"type":"digest"' in told.read_text())
    assert "held since a restore" in client.triggers().triggers[0].problem
    assert [each.task for each in client.runs().runs if each.private] == ["open Contacts"]
    assert "is paused" in str(refusal(client.push, "desk", room_jpeg(1)))
    assert stopped.phone.inputs == []
    assert (approved(stopped, "turn on dark theme").spoken, stopped.phone.state["settings"]["dark_theme"]) == (
        True,
    ) * 2


@every_release
@pytest.mark.parametrize("bank_name", ["waiting.db"])
def test_runs_that_wait_across_an_upgrade_do_what_was_asked_or_nothing(opened, readings):
    readings["Text this address to Maya"] = 'send("Maya", given("address"))'
    phone, address = opened.phone, "42 Maple Street, Springfield"
    assert [len(each.subtasks) for each in opened.client.runs().runs if each.kind == "plan"] == [2]
    assert all(each.goal for each in opened.client.runs().runs if each.pending and each.steps)
    phone.open("messages", "thread", to="Maya Patel", draft=address)
    before = snapshot(phone)
    assert approved(opened, "Get the address").status == "done"
    assert approved(opened, "text Alex").status == "done"
    phone.open("settings", "display")
    assert approved(opened, "turn on dark theme").status == "done"
    (last,) = opened.client.status().bank.blocked_runs
    assert opened.client.deny(last).status == "cancelled"
    sent = [{"to": "Maya Patel", "body": address}, {"to": "Alex Rivera", "body": "by a routine"}]
    assert changes(before, phone) == {"messages": {"sent": sent}, "settings": {"dark_theme": {"now": True}}}


@every_release
def test_a_secret_and_forgetting_reach_the_goals_of_an_upgraded_bank(opened):
    opened.client.set_secret("friend", "Maya Patel")
    (blocked,) = opened.client.status().bank.blocked_runs
    assert opened.client.run(blocked).goal == ["text {{secret:friend}}"]
    assert query(opened.home / "bank.db", "SELECT run_id FROM routes WHERE body LIKE '%Maya Patel%'") == []
    opened.client.forget(datetime(2000, 1, 1, tzinfo=UTC))
    assert query(opened.home / "bank.db", "SELECT run_id FROM routes") == []


@every_release
def test_an_export_comes_back_whole_and_replays(release, rig, tmp_path):
    rig.client.import_bank(release / "export.json")
    rig.client.export_bank(tmp_path / "again.json", personal=True)
    given, again = (json.loads(path.read_bytes()) for path in (release / "export.json", tmp_path / "again.json"))
    assert all(given[part] for part in ("routines", "plans", "app_maps", "cards", "memories"))
    assert as_far_as(given, again) == given | {"version": again["version"]}
    replays(rig)


@every_release
def test_a_config_means_what_it_did(release):
    given = tomllib.loads((release / "config.toml").read_text("utf-8"))
    assert as_far_as(given, load_config(release / "config.toml").model_dump(mode="json")) == given
