"""Home Assistant's side of a real broker."""

import json
import re
import signal
import time
from contextlib import closing
from datetime import UTC, datetime

import pytest

from sideclaw.daemon.agent.pending import Need, Pending
from sideclaw.daemon.bank import detections, keyframes, readings, runs, sources, tracks
from sideclaw.daemon.bank.runs import Outcome, RunStatus
from sideclaw.daemon.bank.unstored import WITHHELD
from sideclaw.daemon.recall import tracking
from sideclaw.daemon.recall.judging import ConditionFinding, Judge
from sideclaw.daemon.service.indexing import Indexer
from sideclaw.daemon.service.mqtt import connection, publisher
from sideclaw.daemon.service.mqtt.entities import identifier
from sideclaw.daemon.skills.contracts import CheckResult
from sideclaw.models.chat import Caller, Priority
from support.broker import PASSWORD, USER, Listener, Mosquitto
from support.cameras import grey_jpeg
from support.daemon import daemon_process, serving
from support.recall import page, portrait, thing
from support.tls import certificate
from support.waiting import wait_until
from support.watching import push_kept

DOOR = "camera/door"


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(publisher, "FIRST_PAUSE", 0.02)
    monkeypatch.setattr(publisher, "REST", 0.005)


@pytest.fixture
def broker(tmp_path):
    with closing(Mosquitto(tmp_path)) as running:
        yield running


@pytest.fixture
def given(monkeypatch):
    """For tests of logic: every active source is seen, and nothing is indexed but by `see`."""
    monkeypatch.setattr(publisher.Publisher, "_is_seen", lambda self, row: row.state is sources.WatchState.ACTIVE)
    monkeypatch.setattr(Indexer, "_take_one", lambda self: None)


def see(parts, *things, name="door", kind="pushed", tracked=True, text=()):
    """Store a keyframe with these detections, and return its picture."""
    bank = parts.bank
    if not sources.find(bank, name):
        made = sources.add(bank, name, kind, "the socket", live=True)
        sources.relocate(bank, made, "the socket", lasting=True)
        sources.set_state(bank, made, sources.WatchState.ACTIVE)
    source, now = sources.named(bank, name), time.time()
    jpeg = grey_jpeg(100) + str(now).encode()
    with parts.watching.frame_store.lock, bank.write():
        picture = parts.watching.frame_store.store(keyframes.KeyframeRow(source.id, now, now, None, 1, 1), jpeg)
        readings.store(bank, picture, lines=text)
        detections.store(bank, picture, things)
    for each in tracks.untracked(bank, picture) if tracked else ():
        tracking.follow(bank, each)
    for listener in parts.watching.on_kept:
        listener()
    return jpeg


def entities(retained):
    configs = {topic: json.loads(each) for topic, each in retained.items() if topic.startswith("homeassistant/")}
    return {(topic.split("/")[1], each["device"]["name"], each["name"]): each for topic, each in configs.items()}


def logged(client, kind="outbound"):
    return [each.message for each in client.events(limit=1000).events if each.type == kind]


def problem(client):
    return client.triggers().channels[0].problem or ""


def test_a_real_visitor_is_told_and_a_notice_waits_for_no_model(scratch_home, broker, meanings, detector, images):
    meanings["the gate is open"] = 'state("gate", "the gate is open", "the gate is shut")'
    with serving(scratch_home, broker.config) as (parts, client), closing(Listener(broker)) as home:
        push_kept(client, "door", 1)
        broker.holds({f"{DOOR}/availability": b"online", f"{DOOR}/person/presence": b"OFF"})
        client.set_secret("pin", "s3cret-4471")  # So each picture's text must be read before it leaves.

        def while_a_language_model_replies(check):
            slow = client.when("the gate is open", notify=True).trigger
            number = client.when("a person", notify=True).trigger
            wait_until(lambda: client.triggers().triggers[1].holds is False)
            client.push("door", portrait())
            (event,) = wait_until(lambda: home.events(f"trigger/{number}"), 120)
            client.remove_trigger(slow)
            return number, event

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(
                Judge,
                "_state",
                lambda self, *_: turns.run(self.caller, lambda _: ConditionFinding(CheckResult.UNKNOWN)),
            )
            turns = parts.runtime._machine.turns
            number, event = turns.run(Caller(Priority.RUN), while_a_language_model_replies)
        assert (event["event_type"], event["source"], event["trigger"]) == ("trigger_fired", "door", number)
        order = [topic.removeprefix("sideclaw/main/") for topic, _ in home.messages]
        assert order.index(f"trigger/{number}/picture") < order.index(f"trigger/{number}")
        found = broker.holds({f"{DOOR}/person/presence": b"ON", f"{DOOR}/person/count": b"1"})
        assert found[f"sideclaw/main/{DOOR}/picture"][:2] == b"\xff\xd8"
        assert found[f"sideclaw/main/{DOOR}/picture"] == found[f"sideclaw/main/trigger/{number}/picture"]
        assert f"sideclaw/main/trigger/{number}" not in found


def test_each_camera_zone_and_trigger_is_discovered_and_goes_when_it_is_removed(scratch_home, broker, given):
    awkward = "Tür #1/+ {{ 1 }}"
    with serving(scratch_home, broker.config) as (parts, client):
        see(parts, name=awkward)
        see(parts, name="phone", kind="screen")
        see(parts)
        client.add_zone("door", "Porch", [(0, 0), (0.5, 1)])
        client.add_zone("door", "road", [(0.8, 0), (1, 1)], mask=True)
        number = client.when("a person", source="door", notify=True).trigger
        client.schedule("@daily", digest=True)
        wait_until(lambda: client.triggers().triggers[0].holds is False)
        first = see(parts, thing("person"), thing("car", 0.55), thing("dog", 0.8), thing("chair"))
        porch = f"{DOOR}/zone/porch"
        counts = {f"{DOOR}/vehicle/count": b"1", f"{DOOR}/animal/count": b"0", f"{porch}/vehicle/presence": b"OFF"}
        pictures = dict.fromkeys([f"{DOOR}/picture", f"{porch}/picture", f"trigger/{number}/picture"], first)
        found = broker.holds({**counts, **pictures, f"{porch}/person/presence": b"ON"})

        known = entities(found)
        assert {device for _, device, _ in known} == {"sideclaw", "door", awkward}
        assert len(known) == len({each["unique_id"] for each in known.values()}) == 4 + 2 + 3 * 7
        assert known["event", "sideclaw", f"Trigger {number}: a person"]["event_types"] == ["trigger_fired"]
        assert found[known["image", "door", "Porch last event"]["image_topic"]] == first
        assert found[known["sensor", "door", "Porch person count"]["state_topic"]] == b"1"
        for each in known["binary_sensor", awkward, "Person"]["availability"]:
            assert found[each["topic"]] == b"online"
        assert all(re.fullmatch(r"[A-Za-z0-9_/-]+", topic) for topic in found)
        assert not any("command" in key or "template" in key for each in known.values() for key in each)
        assert any(f"{porch}/picture" in each and "127.0.0.1" in each for each in logged(client))

        # A car that stays is no event, also while the keyframe before is still to be indexed.
        see(parts, thing("car", 0.55), tracked=False)
        see(parts, thing("car", 0.55))
        broker.holds({f"{DOOR}/person/count": b"0", f"{DOOR}/vehicle/count": b"1", f"{DOOR}/picture": first})
        second = see(parts, thing("car", 0.55), thing("cat", 0.55, top=0.6))
        broker.holds({f"{DOOR}/picture": second, f"{porch}/picture": first})

        client.remove_zone("door", "porch")
        client.remove_trigger(number)
        wait_until(lambda: not any("porch" in each or "trigger" in each for each in broker.retained()))
        client.remove_source("door")
        wait_until(lambda: not any("door" in each for each in broker.retained()))
    left = {topic: each for topic, each in broker.retained().items() if not topic.endswith("/config")}
    assert left == {"sideclaw/main/availability": b"offline"}


def test_what_is_paused_forgotten_or_may_show_a_secret_is_taken_off_the_broker(scratch_home, broker, given):
    nothing = {f"{DOOR}/availability": b"offline", f"{DOOR}/picture": None, f"{DOOR}/person/count": None}
    with serving(scratch_home, broker.config) as (parts, client):
        see(parts)
        number = client.when("a person", notify=True).trigger
        wait_until(lambda: client.triggers().triggers[0].holds is False)
        shown = dict.fromkeys([f"{DOOR}/picture", f"trigger/{number}/picture"], see(parts, thing("person")))
        broker.holds(shown)
        client.pause()
        broker.holds(nothing | dict.fromkeys(shown))
        client.resume()
        broker.holds(shown | {f"{DOOR}/availability": b"offline"})

        began = datetime.now(UTC)
        broker.holds({f"{DOOR}/picture": see(parts, thing("person"), thing("dog", 0.6))})
        client.forget(began)
        broker.holds(shown | {f"{DOOR}/person/count": None, f"{DOOR}/animal/presence": None})
        client.forget(datetime.fromtimestamp(0, UTC))
        broker.holds(nothing | dict.fromkeys(shown))

        client.remove_trigger(number)
        see(parts)
        broker.holds({f"{DOOR}/picture": see(parts, thing("person"), text=page("PIN s3cret-4471"))})
        client.set_secret("pin", "s3cret-4471")
        broker.holds({f"{DOOR}/picture": None})
        see(parts, thing("dog"), text=None)
        broker.holds({f"{DOOR}/animal/count": b"1", f"{DOOR}/picture": None})


def test_a_broker_that_restarts_gets_what_it_missed_and_loses_what_was_forgotten(
    scratch_home, broker, given, monkeypatch
):
    with serving(scratch_home, broker.config) as (parts, client):
        broker.holds(
            {
                f"{DOOR}/picture": see(parts, thing("person")),
                "camera/yard/picture": see(parts, thing("cat"), name="yard"),
            }
        )
        with closing(Listener(broker)) as other:
            other.client.publish("sideclaw/main2/availability", b"online", qos=1, retain=True).wait_for_publish()
        broker.stop()
        wait_until(lambda: "cannot be reached" in problem(client))
        assert any("cannot be reached" in each.message for each in client.doctor(["trigger"]).checks)
        client.forget(datetime.fromtimestamp(0, UTC), source="door")
        client.remove_source("yard")
        with parts.bank.write() as db:
            stale = parts.events.record("source_offline", "Long ago.", source="shed")
            db.execute("UPDATE events SET at = at - 3600 WHERE seq = ?", (stale,))
        parts.events.emit("source_offline", "Just now.", source="door")
        wait_until(lambda: client.triggers().channels[0].waiting == 1)
        with parts.notifier.couriers[0].channel._using:  # So that Home Assistant is back first.
            broker.start()
            home = Listener(broker)
        with closing(home):
            assert any("yard/picture" in topic for topic in home.retained)
            assert [each["message"] for each in wait_until(lambda: home.events("notice"))] == ["Just now."]
        wait_until(lambda: not any("yard" in each or each.endswith("/picture") for each in broker.retained()))
        assert broker.holds({"availability": b"online"})["sideclaw/main2/availability"] == b"online"
        assert (problem(client), logged(client, "mqtt")[-1]) == ("", "The MQTT broker 127.0.0.1 is reached again.")

        monkeypatch.setattr(connection, "SECONDS", 0.2)
        broker.process.send_signal(signal.SIGSTOP)
        try:
            picture = see(parts, thing("person"))
            wait_until(lambda: "did not answer" in problem(client))
        finally:
            broker.process.send_signal(signal.SIGCONT)
        broker.holds({f"{DOOR}/picture": picture, "availability": b"online"})


def test_approvals_are_counted_and_nothing_that_arrives_answers_or_starts_a_run(scratch_home, broker):
    with serving(scratch_home, broker.config) as (parts, client), closing(Listener(broker)) as home:
        broker.holds({"approvals": b"0"})
        for need, private in ((Need.APPROVAL, False), (Need.APPROVAL, True), (Need.ANSWER, False)):
            run = runs.create(parts.bank, "do", "pay Maya", "person")
            if private:
                runs.keep_private(parts.bank, run)
            parts.events.advance(run, Outcome(RunStatus.BLOCKED, "Pay 20?", pending=Pending(need, "Pay 20?").dump()))
        found = broker.holds({"approvals": b"2", "questions": b"1"})
        wait_until(lambda: len(home.events("notice")) == 3)
        plain, hidden, _ = home.events("notice")
        assert (plain["event_type"], plain["pending"]["question"]) == ("blocked", "Pay 20?")
        assert (hidden["message"], hidden["pending"]) == (WITHHELD, None)
        assert not any(b"Pay" in each for each in found.values())

        for topic in [*found, "sideclaw/main/approvals/set", "sideclaw/main/do", "homeassistant/status"]:
            for payload in (b"approve", b'{"op": "approve", "run": 1}', b"\xff"):
                home.client.publish(topic, payload, qos=1).wait_for_publish()
        client.cancel(run)
        broker.holds({"approvals": b"2", "questions": b"0"})
        assert [each.status for each in client.runs().runs] == ["cancelled", "blocked", "blocked"]


def test_tls_and_a_login_whose_password_is_a_named_secret(scratch_home, tmp_path, given):
    authority = certificate(scratch_home / "authority.pem")
    with closing(Mosquitto(tmp_path, certificate(tmp_path / "broker.pem", authority))) as broker:
        config = f'[mqtt]\nurl = "mqtts://127.0.0.1:{broker.tls_port}"\nuser = "{USER}"\n'
        with serving(scratch_home, config) as (_, client):
            wait_until(lambda: "not trusted" in problem(client))
        config += 'ca_file = "authority.pem"\npassword_secret = "broker"\npictures = false'
        with serving(scratch_home, config) as (parts, client):
            wait_until(lambda: "names no secret" in problem(client))
            client.set_secret("broker", "not-the-password")
            wait_until(lambda: "refused the login" in problem(client))
            assert broker.retained() == {}
            client.set_secret("broker", PASSWORD)
            see(parts, thing("person"))
            assert not any("picture" in each for each in broker.holds({f"{DOOR}/person/count": b"1"}))
            assert PASSWORD not in client.config().model_dump_json() + client.events().model_dump_json()
        broker.holds({"availability": b"offline"})


def test_a_daemon_that_is_killed_is_offline_and_one_that_is_local_only_calls_nobody(scratch_home, broker, tmp_path):
    with serving(scratch_home, f"local_only = true\n{broker.config}") as (parts, client):
        assert ("local_only" in parts.notifier.silence, client.triggers().channels) == (True, [])
    assert "sideclaw" not in (tmp_path / "mosquitto.log").read_text().replace(str(tmp_path), "")
    (scratch_home / "config.toml").write_text(broker.config)
    with daemon_process(scratch_home) as process:
        broker.holds({"availability": b"online"})
        process.kill()
        broker.holds({"availability": b"offline"})


def test_no_two_names_share_a_topic():
    names = ["door", "front door", "front-door", "front_door", "Tür", "Tor", "门", "窗", "#", "+", "a" * 200, "a" * 199]
    assert len(found := set(map(identifier, names))) == len(names)
    assert all(re.fullmatch("[a-z0-9-]{1,50}", each) for each in found)
    assert identifier("Door") == "door"
