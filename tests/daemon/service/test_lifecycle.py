"""`sideclaw serve` as a process, and the systemd unit."""

import json
import os
import re
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import psutil
import pytest

from sideclaw.daemon.service import unit as units
from sideclaw.ipc import Client, NoDaemonError, SideclawError
from sideclaw.ipc.transport import Transport
from support.adb import wait_until
from support.daemon import SIDECLAW, daemon_process, sideclaw, sideclaw_json


def test_one_daemon_to_a_home_which_tells_systemd_and_stops_cleanly(scratch_home, monkeypatch):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(address := str(scratch_home / "notify"))
        manager.settimeout(60)
        monkeypatch.setenv("NOTIFY_SOCKET", address)
        monkeypatch.setenv("WATCHDOG_USEC", "2000000")
        with daemon_process(scratch_home) as process:
            assert [manager.recv(100), manager.recv(100)] == [b"READY=1", b"WATCHDOG=1"]
            heard = ThreadPoolExecutor().submit(lambda: set(iter(partial(manager.recv, 100), b"STOPPING=1")))
            assert sideclaw_json("serve", exit_code=1)["error"]["code"] == "already_running"
            assert sideclaw_json("status")["pid"] == process.pid
            libraries = Path(f"/proc/{process.pid}/maps").read_text()
            assert not any(heavy in libraries for heavy in ("libavcodec", "onnxruntime", "libllama"))
            before = psutil.Process(process.pid).memory_info().rss
            for _ in range(3):
                with pytest.raises(SideclawError), Transport(timeout=60).result_of("none", {"": " " * 15 * 2**20}):
                    pass
            wait_until(lambda: psutil.Process(process.pid).memory_info().rss - before < 10 * 2**20)
        assert (heard.result() <= {b"WATCHDOG=1"}, process.returncode) == (True, 0)
    assert "Traceback" not in (scratch_home / "log").read_text()
    assert sideclaw_json("status", exit_code=3)["error"]["code"] == "no_daemon"


def test_a_daemon_that_is_killed_hangs_no_client_and_repeats_nothing(scratch_home, phone):
    phone.set(stock_only=True, loading_seconds=600)
    client = Client()
    with daemon_process(scratch_home) as process:
        client.pair_android(phone.address)
        phone.open("settings", "home")
        run = client.do("turn on dark theme", request_id="once")
        wait_until(lambda: client.run(run.run).status == "running")
        process.kill()
        with pytest.raises(NoDaemonError):
            client.wait(run.run)
    with daemon_process(scratch_home):
        assert client.do("turn on dark theme", request_id="once").run == run.run
        (only,) = client.runs().runs
        assert (only.status, only.error.code) == ("failed", "interrupted")


def test_a_misspelt_config_key_is_one_line(scratch_home):
    (scratch_home / "config.toml").write_text("[retention]\nframe_dyas = 3")
    done = sideclaw("serve")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "did you mean `frame_days`" in done.stderr


@pytest.fixture
def manager(tmp_path, monkeypatch):
    """Stand-ins for systemctl and loginctl, which write down how they were called."""
    for name in ("systemctl", "loginctl"):
        (tmp_path / name).write_text(f'#!/bin/sh\necho {name} "$@" >> {tmp_path}/calls\n')
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    return tmp_path


def test_the_installed_unit_is_valid_enabled_and_lingers(manager, monkeypatch):
    analyze = shutil.which("systemd-analyze") or pytest.skip("needs systemd")
    monkeypatch.setenv("SIDECLAW_HOME", '/tmp/my "home" 100%')
    unit = Path(sideclaw_json("service", "install")["unit"])
    assert 'Environment="SIDECLAW_HOME=/tmp/my \\x22home\\x22 100%%"' in unit.read_text()
    checked = subprocess.run([analyze, "verify", unit], capture_output=True, text=True)
    assert (checked.returncode, "sideclaw" in checked.stderr) == (0, False), checked.stderr
    assert (sideclaw_json("service", "uninstall")["removed"], unit.exists()) == (True, False)
    calls = (manager / "calls").read_text()
    assert all(call in calls for call in (f"--user enable {unit}", "enable-linger", "disable --now"))


def test_the_service_finds_the_programs_that_the_installing_shell_found(manager, monkeypatch):
    monkeypatch.setenv("ADBUTILS_ADB_PATH", "/opt/platform-tools/adb")
    unit = Path(sideclaw_json("service", "install")["unit"]).read_text()
    assert 'Environment="ADBUTILS_ADB_PATH=/opt/platform-tools/adb"' in unit
    assert f'Environment="PATH={manager}{os.pathsep}' in unit


@pytest.mark.parametrize("name", ["sideclaw.service", "sideclaw-host.service"])
def test_the_shipped_units_pass_systemds_own_check(name, tmp_path):
    analyze = shutil.which("systemd-analyze") or pytest.skip("needs systemd")
    text = (Path(__file__).parents[3] / "systemd" / name).read_text()
    (unit := tmp_path / name).write_text(re.sub(r"(?<=ExecStart=)\S+", SIDECLAW, text))
    scope = "--system" if "host" in name else "--user"
    environment = os.environ | {"XDG_RUNTIME_DIR": str(tmp_path)}
    checked = subprocess.run([analyze, scope, "verify", unit], capture_output=True, text=True, env=environment)
    assert (checked.returncode, name in checked.stderr) == (0, False), checked.stderr
    assert all(setting in text for setting in ("WatchdogSec=", "NoNewPrivileges=yes", "SystemCallFilter="))


def test_with_no_user_manager_nothing_is_installed(manager):
    (manager / "systemctl").write_text("#!/bin/sh\necho 'Failed to connect to bus' >&2; exit 1")
    done = sideclaw("service", "install", "--json")
    assert "connect to bus" in json.loads(done.stdout)["error"]["message"]
    assert not (manager / "systemd").exists()


def test_lingering_that_an_administrator_switched_on_counts(manager):
    (manager / "loginctl").write_text('#!/bin/sh\n[ "$1" = show-user ] && echo yes')
    assert units.install()[1]


def test_the_log_is_found_where_the_journal_is_kept_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(units, "_JOURNAL_IN_MEMORY", tmp_path)
    (tmp_path / "machine").mkdir()
    assert units.journal_command() == "sudo journalctl _SYSTEMD_USER_UNIT=sideclaw.service"
    (tmp_path / "machine" / "system.journal").touch()
    assert units.journal_command() == "journalctl --user-unit sideclaw"
