"""This version opens the bank, the export and the config of every release, and loses nothing of them."""

import json
import shutil
import sqlite3
import tomllib
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

from sideclaw.daemon.bank.bank import Bank
from sideclaw.daemon.service.config import load_config
from sideclaw.edge.practice import PracticePhone
from support.cross_app import changes, snapshot
from support.operating import Rig

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/config.toml"))
KEEP_ALL = "[retention]\nframe_days = 36500\nrun_days = 36500\nfree_mb = 0\n[cards]\nevolve = false\n"

every_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def query(path, sql, *values):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(sql, values).fetchall()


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


@pytest.fixture
def bank_name():
    return "bank.db"


@pytest.fixture
def opened(release, bank_name, scratch_home, adb_server, embedder, tiny_text):
    """A daemon on a copy of the release's bank, beside the phone that it knows. No approval has expired."""
    bank = shutil.copy(release / bank_name, scratch_home / "bank.db")
    query(bank, "UPDATE runs SET pending = json_remove(pending, '$.expires', '$.deadline') WHERE pending IS NOT NULL")
    shutil.copytree(release / "frames", scratch_home / "frames")
    ((serial,),) = query(bank, "SELECT serial FROM devices")
    with PracticePhone(serial=serial, stock_only=True) as phone:
        query(bank, "UPDATE devices SET address = ?", phone.address)
        rig = Rig(phone, scratch_home).start(KEEP_ALL)
        yield rig
        rig.stop()
        adb_server.client.disconnect(phone.address)


@every_release
def test_an_upgraded_bank_has_the_schema_of_a_new_one(release, tmp_path):
    def schema(path):
        Bank(path).close()
        names = "SELECT type, name, (SELECT group_concat(name || ' ' || type) FROM pragma_table_info(each.name))"
        return sorted(query(path, f"{names} FROM sqlite_schema AS each"), key=str)

    assert schema(Path(shutil.copy(release / "bank.db", tmp_path))) == schema(tmp_path / "new.db")


@every_release
def test_all_that_a_bank_holds_can_be_read(opened):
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
    notes, display = client.timeline().keyframes
    assert client.search("pancakes").keyframes == [notes]
    assert client.search("the brightness of a display", similar=True).keyframes[0] == display

    skills = [client.skill(each.skill) for each in client.skills().skills]
    assert {(each.kind, each.origin) for each in skills} == {
        ("routine", "taught"),
        ("routine", "learned"),
        ("plan", "learned"),
        ("card", "written"),
        ("card", "evolved"),
    }
    assert [(each.version, len(each.earlier)) for each in skills if each.origin == "taught"] == [(2, 1)]
    assert [each.action for each in client.changes().changes] == ["imported", "admitted"]
    assert {each.kind for each in client.memories().memories} == {"fact", "example", "lesson"}
    assert "4 Elm Road" in client.search_memories("where do I live").memories[0].text
    assert [(each.condition, each.region, each.cron, each.task) for each in client.triggers().triggers] == [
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


def approved(rig, task):
    """The waiting run of that request, approved for as long as it asks."""
    (run,) = (each for each in rig.client.runs().runs if each.pending and each.task.startswith(task))
    for _ in range(3):
        run = rig.finish(rig.client.approve(run.run)) if run.pending else run
    return run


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
