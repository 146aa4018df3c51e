import compileall
import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

pytest.register_assert_rewrite("support")
pytest_plugins = [
    f"support.{name}"
    for name in (
        "adb",
        "clocks",
        "daemon",
        "indexes",
        "language",
        "lending",
        "manager",
        "models",
        "multicast",
        "operating",
        "readings",
    )
]

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """Under PYTHONDONTWRITEBYTECODE, each of the hundreds of processes that tests start would compile the package."""
    if not hasattr(config, "workerinput"):
        for folder in ("daemon", "edge", "ipc", "models"):
            compileall.compile_dir(Path(__file__).parent.with_name(folder), quiet=2)


def pytest_collection_finish():
    """What was imported and collected stays, so the garbage collector need not search it again and again."""
    gc.freeze()


@pytest.fixture(autouse=True)
def scratch_home(tmp_path_factory, monkeypatch):
    """No test sees the developer's own home."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("SIDECLAW_HOME", str(home))
    return home


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _refuse_skips((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _refuse_skips((yield))


def _refuse_skips(report):
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"Nothing may skip under CI: {report.longrepr}"
    return report
