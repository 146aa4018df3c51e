"""Writes this release's banks and export, from the practice phone: `pytest tests/release/make_fixtures.py`.

The language and vision models, the detector, the transcriber and the host are scripted. The folder's `config.toml` is
written beforehand, and must set every key. Whatever a release stores for the first time needs a scene here, and a test
in test_fixtures.py.
"""

import json
import shutil
import socket
import sqlite3
from contextlib import closing
from importlib.metadata import version
from io import BytesIO
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
from PIL import Image, ImageDraw

from sideclaw.daemon import clocks
from sideclaw.daemon.agent.workspace.agent import WorkspaceAgent
from sideclaw.daemon.bank import copies, triggers
from sideclaw.daemon.recall.condition import Claim, TriggerCondition
from sideclaw.daemon.service import daemon as wiring
from sideclaw.daemon.service.config import Config, load_config
from sideclaw.daemon.skills.memories import Author, MemoryKind, NewMemory
from sideclaw.models.images import Detection
from sideclaw.models.pictures import decode
from support.cameras import write_greys
from support.cards import cast, folder_of, quoting, ruled, skill_md, written
from support.clips import room
from support.models import ScriptedModel
from support.operating import Rig
from support.raw_cameras import RawServer, encoded
from support.replays import in_real_time
from support.sounds import ToneTranscriber, joined, silence, tone, write_sound
from support.waiting import wait_until
from support.watching import settled

FOLDER = Path(__file__).with_name(version("sideclaw"))
BESIDE_THE_BANK = ("secrets.json", "addresses.json", "rotations.json", "forgotten.jsonl")
WITH_PATHS = {"sources": "location", "runs": "reason", "replays": "body", "requests": "reply", "events": "message"}
ADVICE = "Name the entry itself, not the heading above it."
LESSON = "In Mail, open a message to read all of it, since the list cuts it short."
ORANGE = (255, 140, 0)
WITH_A_DATE = {
    "app": "com.example.planner",
    "requests": ["plan it for ${date}"],
    "parameters": [{"name": "date", "type": "datetime", "typed": False, "examples": ["25/11"]}],
    "steps": [
        {
            "verb": "pick",
            "text": "${date}",
            "dating": {"ahead": 1, "day_first": True},
            "contract": {"app": "com.example.planner", "landmarks": [{"id": "month"}]},
        }
    ],
    "end": {"app": "com.example.planner"},
}
"""The practice phone has no calendar, so this routine is imported."""


@pytest.fixture(autouse=True)
def another_machine(monkeypatch):
    """No bank names this machine or this boot, so each opens here as it does anywhere else."""
    monkeypatch.setattr(socket, "gethostname", lambda: "board")
    monkeypatch.setattr(clocks, "boot", lambda: "the release's boot")


def sees(call):
    return len(call.options) - 1 if call.options else "A picture with a few things in it."


def reads(text):
    if "Question: What is under Shopping" in text:
        return "Bread, apples, coffee"
    return "Dark theme" if ADVICE in text else "Display"


class OrangeIsACat:
    def labels(self, caller):
        return ["person", "cat"]

    def detect(self, image, caller):
        pixels = np.asarray(decode(image).convert("RGB"), int)
        rows, columns = np.nonzero(np.abs(pixels - ORANGE).max(axis=2) < 20)
        if not len(rows):
            return []
        height, width, _ = pixels.shape
        box = (columns.min() / width, rows.min() / height, columns.max() / width, rows.max() / height)
        return [Detection("cat", 0.99, tuple(map(float, box)))]


def yard(gate, cat=False):
    pen = ImageDraw.Draw(image := Image.fromarray(room(1, (320, 240))))
    pen.rectangle((192, 120, 256, 192), "white")
    for bar in range(194, 256 if gate == "shut" else 206, 8):
        pen.rectangle((bar, 120, bar + 3, 192), "black")
    if cat:
        pen.ellipse((32, 72, 160, 168), ORANGE)
    return encoded(image)


def push(client, name, jpeg, **more):
    before = sum(each.keyframes for each in client.sources().sources if each.name == name)
    client.push(name, jpeg, **more)
    wait_until(lambda: (source := client.source(name)).keyframes > before and not source.waiting, 200)


def done(run):
    assert run.status == "done", run.reason
    return run


def operate(rig, readings):
    taught = rig.teach("create a note titled Trip", "notes", "New note", ("Title", "Trip"), "Save")
    routine = rig.client.skill(taught).routine
    requests = [*routine["requests"], routine["requests"][0].replace("create a note titled", "jot down")]
    rig.client.edit_skill(taught, json.dumps(routine | {"requests": requests}))
    done(rig.replay("jot down Harbour"))
    done(rig.do("Get the address from Sam's email and text it to Alex", allow=["send"]))
    goals = {
        "if Wi-Fi is on, turn on Bluetooth": 'if is_on("Wi-Fi"): switch("Bluetooth", on)',
        "what is Zoe Turner's phone number?": 'answer(read("phone number", phone, "contact", "Zoe Turner"))',
        "is Wi-Fi on?": 'answer(is_on("Wi-Fi"))',
        "text Alex my home address": 'send("Alex", remembered("home address", address))',
        "how many notes do I have?": 'answer(count(every("note")))',
        "delete the notes with eggs but Shopping": 'delete("note", every("note", mentioning="eggs", but="Shopping"))',
    }
    readings |= goals
    for request in goals:
        done(rig.do(request, allow=["send", "delete"]))
    done(rig.finish(rig.client.explore("notes")))
    done(rig.finish(rig.client.explore("mail", max_steps=5)))


def watch(rig):
    client = rig.client
    for page in [("notes", "list"), ("settings", "display")]:
        rig.phone.open(*page)
        push(client, "desk", encoded(Image.open(BytesIO(rig.phone.screenshot())).convert("RGB").reduce(2)))
    client.feedback(rig.finish(client.ask("What is under Shopping?")).run, True)
    wrong = rig.finish(client.ask("Which theme does Display offer?", source="desk"))
    client.feedback(wrong.run, False, answer="Dark theme")


def automate(rig, readings):
    client = rig.client
    client.when('the screen says "Delivered"', source="desk", region=(0, 0, 1, 0.5), notify=True, cooldown=60)
    client.schedule("30 7 29 2 *", "jot down Leap day", skills_only=True)
    client.when('the screen says "Delivered"', source="desk", task="jot down Parcel")
    client.schedule("0 20 29 2 *", digest=True)
    readings |= {
        "turn on dark theme in an hour": 'switch("dark theme", on, later="in an hour")',
        "in an hour": "in 60 minutes",
        "open Notes once it is ready": 'launch("Notes", later="once it is ready")',
        "once it is ready": 'when the screen says "Ready"',
    }
    done(rig.do("turn on dark theme in an hour"))
    done(rig.finish(client.approve(rig.do("open Notes once it is ready").run)))


def watch_a_yard(client, meanings):
    meanings |= {("naming", f"the gate is {each}"): f'state("gate", "{each}")' for each in ("open", "shut")}
    meanings |= {
        ("naming", "this is Milo"): 'name("Milo")',
        ("state", "the gate is open"): 'present("open")',
        "a cat is on the lawn": 'present(animal("cat"), at="lawn")',
        "the gate is open": 'state("gate", "the gate is open", "the gate is shut")',
        "the shed is lit": 'state("shed", "the shed is lit", "the shed is dark")',
    }
    push(client, "yard", yard("shut"))
    client.add_zone("yard", "lawn", [(0, 0.2), (0.55, 0.2), (0.55, 1), (0, 1)])
    client.add_zone("yard", "street", [(0, 0), (1, 0), (1, 0.1)], mask=True)
    client.name("the gate is shut", source="yard")
    push(client, "yard", yard("open"))
    client.name("the gate is open", source="yard")
    push(client, "yard", yard("open", cat=True))
    client.name("this is Milo", source="yard")
    push(client, "yard", yard("shut"))
    for condition in ("a cat is on the lawn", "the gate is open", "the shed is lit"):
        client.when(condition, source="yard", notify=True)


def record_a_clip(client, tmp_path):
    """The camera is left paused, so that no test connects to the port that it had."""
    with RawServer(in_real_time(write_greys(tmp_path / "door.mp4", [90] * 300))) as camera:
        client.pair_camera(camera.url(), name="door", rotate=90)
        wait_until(lambda: any(each.clip for each in client.timeline(source="door").keyframes), 60)
        client.pause("door")


def hear(rig, meanings, tmp_path):
    client, question = rig.client, "What did she say about the meeting?"
    meanings |= {
        question: 'said("meeting")',
        ("heard", question): '"Thursday"',
        'someone says "meeting"': 'hears("meeting")',
    }
    client.watch(write_sound(tmp_path / "memo.wav", joined(silence(1), tone(400, 1), silence(2))))
    assert settled(client, "memo").utterances == 1
    heard = client.when('someone says "meeting"', source="memo", notify=True).trigger
    wait_until(lambda: any(each.fired for each in client.triggers().triggers if each.trigger == heard))
    client.feedback(done(rig.finish(client.ask(question, source="memo"))).run, False, answer="Tuesday")


def edit_a_file(rig, embedder, tmp_path):
    text = ScriptedModel('edit("bills.json")\nset("amount", "64")')
    object.__setattr__(rig.parts.workspaces, "agent", WorkspaceAgent(text, ScriptedModel(), embedder, lambda: None))
    (folder := tmp_path / "house").mkdir()
    (folder / "bills.json").write_text('{"amount": 1}')
    done(rig.finish(rig.client.do_in_workspace("set amount to 64 in bills.json", folder, check="grep 64 bills.json")))


def test_this_releases_config_sets_every_key():
    def keys(value):
        if isinstance(value, dict):
            for inner in value.values():
                yield from keys(inner)
        elif hasattr(value, "model_fields_set"):
            yield from ((type(value).__name__, key) for key in value.model_fields_set)
            yield from keys(dict(value))

    schema = Config.model_json_schema()
    sections = {"Config": schema} | schema["$defs"]
    every = {(name, key) for name, section in sections.items() for key in section.get("properties", ())}
    assert set(keys(load_config(FOLDER / "config.toml"))) == every


def test_write_a_bank_and_an_export(
    phone, scratch_home, tmp_path, monkeypatch, runtime, embedder, images, tiny_text, readings, meanings
):
    assert not (FOLDER / "bank.db").exists(), "A release's fixtures are never changed"
    phone.set(stock_only=True)
    quoting(monkeypatch, reads)
    monkeypatch.setattr(wiring, "detector_of", lambda *_: OrangeIsACat())
    monkeypatch.setattr(runtime, "transcriber", ToneTranscriber({400: "The meeting has moved to Thursday."}))
    short_clips = "[watch]\nclip_seconds = 1\n"
    with cast(monkeypatch, scratch_home, runtime, ruled(sees), tiny_text, config=short_clips) as (parts, client):
        rig = Rig(phone, scratch_home, parts, client)
        push(client, "spare", yard("shut"))
        client.remove_source("spare")
        client.pair_android(phone.address, name="pixel", uiautomator2=False)
        client.remember("My home address is 4 Elm Road, Leeds")
        client.set_secret("locker", "made-up-4711")
        operate(rig, readings)
        watch(rig)
        automate(rig, readings)
        assert rig.do("text Maya Patel").pending.need == "answer"

    host = ruled(written("Which theme does a screen offer", own_entry=ADVICE), local=False, vision=False, context=8192)
    with cast(monkeypatch, scratch_home, runtime, ruled(sees), tiny_text, host) as (parts, client):
        parts.memories.take_in(
            parts.memories.prepared([NewMemory(MemoryKind.LESSON, LESSON, Author.MODEL, "com.practice.mail")])
        )
        client.wait(client.evolve().run)
        assert [each.action for each in client.changes().changes] == ["admitted"]
        client.import_cards(folder_of(tmp_path, labels=skill_md("parcel-labels", "The sender is at the top left.")))

    with cast(monkeypatch, scratch_home, runtime, ruled(sees), tiny_text, config=short_clips) as (parts, client):
        rig = Rig(phone, scratch_home, parts, client)
        done(rig.finish(client.ask("What is under Shopping in Notes?", source="desk")))  # It is shown a card.
        watch_a_yard(client, meanings)
        record_a_clip(client, tmp_path)
        hear(rig, meanings, tmp_path)
        edit_a_file(rig, embedder, tmp_path)
        client.for_agent().search("apples")
        (given := tmp_path / "given.json").write_text(
            json.dumps({"format": "sideclaw", "version": 1, "routines": [WITH_A_DATE]})
        )
        client.import_bank(given)
        wait_until(lambda: all(each.caption for each in client.timeline().keyframes), 200)
        conditions = (TriggerCondition.load(row.reading) for row in triggers.listed(parts.bank) if row.reading)
        assert {type(claim) for each in conditions for claim in each.claims} == set(get_args(Claim))
        client.export_bank(FOLDER / "export.json", overwrite=True, personal=True)

    shutil.copytree(scratch_home / "frames", FOLDER / "frames")
    (FOLDER / "home").mkdir()
    for name in BESIDE_THE_BANK:
        shutil.copyfile(scratch_home / name, FOLDER / "home" / name)
    keep(scratch_home / "bank.db", FOLDER / "bank.db", tmp_path)


def test_write_a_bank_of_runs_that_wait(rig, tmp_path):
    across = "Get the address from Sam's email and text it to {}".format
    rig.teach('text Maya Patel "running late"', "messages", "Maya Patel", ("Text message", "running late"), "Send")
    done(rig.do(across("Alex"), plan_only=True))
    rig.phone.set(locked=True)
    assert rig.do("turn on dark theme").pending.need == "help"
    rig.phone.set(locked=False)
    for request in ('text Alex Rivera "by a routine"', "delete the note Shopping", across("Maya")):
        assert rig.do(request).pending.need == "approval"
    rig.stop()
    keep(rig.home / "bank.db", FOLDER / "waiting.db", tmp_path)


def test_write_a_bank_of_what_is_held_back(rig, tmp_path):
    """It was restored on a new machine. Watching is paused, notices are refused, and the phone is in a call."""
    rig.client.schedule("0 9 * * *", "open Mail")
    rig.stop()
    (bank := rig.home / "bank.db").rename(backup := tmp_path / "backup.db")
    copies.restore(backup, bank)
    client = rig.start('[watch]\nexcluded_apps = ["Contacts"]\n[notify]\ncommand = "false"\n').client
    assert done(rig.do("open Contacts")).private
    assert rig.finish(client.say("turn on dark theme", spoken=True, kind="do")).pending.need == "approval"
    client.pause()
    rig.phone.set(call="app")
    made = [client.schedule("0 20 29 2 *", digest=True), client.schedule("30 7 29 2 *", "open Notes")]
    with rig.parts.bank.write() as db:
        for each in made:
            db.execute("UPDATE triggers SET reached = 0, expires = 1e9 WHERE id = ?", (each.trigger,))
    rig.parts.triggers.resume(made[0].trigger)
    wait_until(lambda: [each.fired for each in client.triggers().triggers] == [0, 1, 1])
    rig.stop()
    keep(bank, FOLDER / "held.db", tmp_path)


def keep(path, copy, tmp_path):
    """Copy a bank, as small as it can be and with nothing of this machine in it."""
    copies.backup(path, copy, overwrite=False)
    scratch = str(tmp_path.parent)
    with closing(sqlite3.connect(copy, isolation_level=None)) as bank:
        for table, column in WITH_PATHS.items():
            bank.execute(f"UPDATE {table} SET {column} = replace({column}, ?, '/scratch')", (scratch,))
        # The replies that are kept for retries are bulky and much alike, so a sample of them is enough.
        bank.executescript("DELETE FROM requests WHERE rowid % 8; PRAGMA page_size = 1024; VACUUM;")
    copy.chmod(0o644)
    assert [path for path in (tmp_path.parent, Path.home(), FOLDER) if bytes(path) in copy.read_bytes()] == []
