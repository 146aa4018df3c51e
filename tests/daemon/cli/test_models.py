import json
import subprocess
import sys

import pytest

NAME = "maker/tiny-GGUF/tiny.gguf"


@pytest.fixture
def models(hub, tmp_path, monkeypatch):
    """Runs `sideclaw models ...` with no daemon."""
    hub.files[NAME] = b"GGUF" * 2**18
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    command = [sys.executable, "-c", "from sideclaw.daemon.cli.main import main; main()", "models"]
    return lambda *arguments: subprocess.run([*command, *arguments], capture_output=True, text=True, check=False)


def test_a_model_is_pulled_listed_and_removed(models):
    pulled = models("pull", NAME, "--json")
    assert [(each["name"], each["pulled"]) for each in json.loads(pulled.stdout)["models"]] == [(NAME, True)]
    assert "downloading tiny.gguf (1.0 MB)" in pulled.stderr
    assert f"{NAME}  1.0 MB" in models("list").stdout
    assert models("remove", NAME).stdout == f"Removed {NAME}.\n"
    again = models("remove", NAME, "--json")
    assert (again.returncode, json.loads(again.stdout)["error"]["code"]) == (1, "no_model")


def test_a_misspelt_name_is_refused_in_one_line_before_any_download(models, hub):
    refused = models("pull", NAME, "smolm2")
    assert (refused.returncode, refused.stdout, refused.stderr.count("\n"), hub.downloads) == (1, "", 1, [])
    assert "smollm2-1.7b" in refused.stderr
