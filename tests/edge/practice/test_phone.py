import subprocess
import sys

import pytest
import uiautomator2

from sideclaw.edge.practice import PracticePhone
from sideclaw.edge.practice.apps import load_apps
from support.waiting import wait_until


@pytest.fixture
def shell(phone, adb_server):
    return adb_server.connect(phone).shell


def tap(phone, *labels):
    for label in labels:
        phone.finger_tap(*phone.where(label), seconds=0)


def test_every_page_of_every_app_can_be_drawn(phone):
    for name, app in load_apps().items():
        for page in app.pages:
            phone.open("notes" if name == "permissions" else name)
            if name != "permissions":
                phone.open(name, page, minutes="2")
                assert phone.page == f"{name}/{page}"
            assert phone.screenshot().startswith(b"\x89PNG")


def test_a_message_is_sent_and_a_toast_says_so(phone, shell):
    tap(phone, "Messages", "Bob Stone", "Text message")
    shell("input text 'on%smy {way}'")
    tap(phone, "Send")
    assert phone.state["messages"]["sent"] == [{"to": "Bob Stone", "body": "on my {way}"}]
    assert phone.toasts == ["Message sent"]


def test_a_call_waits_for_its_permission_which_is_asked_for_until_given(phone):
    tap(phone, "Contacts", "Bob Stone", "Call", "Don’t allow")
    assert not phone.state["contacts"]["calls"]
    tap(phone, "Call", "Allow", "End call", "Call")
    assert len(phone.state["contacts"]["calls"]) == 2


def test_the_wheel_turns_by_tap_and_by_swipe(phone):
    tap(phone, "Settings", "Display", "Screen timeout", "3")
    x, y = phone.where("3")
    phone.finger_swipe(x, y + 96, x, y - 96, 0)
    tap(phone, "OK")
    assert phone.state["settings"]["screen_timeout"] == "5"


def test_the_unlabelled_icon_archives(phone):
    tap(phone, "Mail", "Maya Patel", "action_1")
    assert [each["subject"] for each in phone.state["mail"]["archived"]] == ["Team lunch"]


def test_an_update_renames_and_moves_a_control_on_this_phone_alone(phone):
    phone.install_update()
    phone.open("notes", "create", title="After")
    assert phone.where("Done")[1] > 1400
    phone.finger_press("BACK")
    tap(phone, "Done")
    assert phone.state["notes"]["notes"][-1]["title"] == "After"
    with PracticePhone() as other:
        other.open("notes", "create")
        assert other.where("Save")[1] < 200


def test_a_popup_covers_a_page_once(phone):
    phone.apps["notes"].add_popup("list", "Rate us")
    tap(phone, "Notes")
    assert phone.page == "notes/popup"
    tap(phone, "Not now")
    phone.open("notes")
    assert phone.page == "notes/list"


def test_a_slow_page_shows_a_spinner_and_takes_no_touch(phone, shell):
    phone.set(loading_seconds=600)
    phone.open("notes")
    assert "ProgressBar" in shell("uiautomator dump /dev/tty")
    shell("input tap 300 240")
    assert phone.page == "notes/list"


@pytest.mark.parametrize(
    "line",
    [
        """echo 'a  b' "c $? \\$" d\\ e""",
        "false && echo no || echo yes; echo $?",
        "A='x  y'; echo $A \"$A\" $UNSET. # note",
        "echo one | grep -c two; echo $?",
        "echo it's",
    ],
)
def test_the_shell_reads_a_line_as_a_real_one_does(shell, line):
    real = subprocess.run(["/bin/sh", "-c", line], capture_output=True, text=True)
    assert "syntax error" in shell(line) if real.stderr else shell(line) == real.stdout.strip()


def test_the_shell_cannot_reach_this_machines_files(shell, tmp_path):
    (tmp_path / "mine").write_text("private")
    assert "No such file" in shell(f"cat {tmp_path}/mine")
    shell(f"echo x > {tmp_path}/new")
    assert not (tmp_path / "new").exists()


def test_stock_commands_have_androids_own_faults(phone, shell):
    phone.open("notes", "create")
    assert "NullPointerException" in shell("input text café")
    shell("input text two words; uiautomator dump")
    assert phone.fields["title"] == "two"
    phone.set(dump_fails=True, api_level=33)
    assert shell("uiautomator dump; echo $?") == "ERROR: could not get idle state.\n0"
    assert "/sdcard/window_dump.xml" in phone.files
    assert "outside acceptable range" in shell("screenrecord --time-limit 0 -")


def test_the_uiautomator2_library_can_drive_it(phone, adb_server):
    device = uiautomator2.connect(adb_server.connect(phone))
    device(text="Notes").click()
    device(text="New note").click()
    device(resourceId="com.practice.notes:id/note_title").set_text("你好")
    assert 'text="你好"' in device.dump_hierarchy()
    device.stop_uiautomator()
    wait_until(lambda: not phone.automated)


def test_it_runs_from_the_command_line_until_it_is_stopped(adb_server):
    with subprocess.Popen(
        [sys.executable, "-m", "sideclaw.edge.practice"], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            address = process.stdout.readline().split()[5].rstrip(".")
            assert "connected to" in adb_server.client.connect(address)
            adb_server.client.disconnect(address)
        finally:
            process.terminate()
    assert process.returncode == 0
