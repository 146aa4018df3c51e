"""A private X display, and a real program for it: Git's own `git gui`, on a repository with a change to commit."""

import shlex
import shutil
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest


@dataclass
class Workplace:
    display: str
    folder: Path
    server: subprocess.Popen

    @property
    def program(self):
        """As `pair desktop` takes it. It reads no Git settings of the developer's."""
        return (
            f"git={shlex.join(['env', f'HOME={self.folder}', 'LC_ALL=C.UTF-8', 'git', '-C', str(self.folder), 'gui'])}"
        )

    def git(self, *words):
        quiet = {"PATH": "/usr/bin:/bin", "HOME": str(self.folder)}
        return subprocess.check_output(["git", *words], cwd=self.folder, env=quiet, text=True)

    def messages(self):
        return self.git("log", "--format=%s").splitlines()[:-1]

    def stage(self):
        with (self.folder / "recipe").open("a") as recipe:
            recipe.write("flour\n")
        self.git("add", "recipe")

    def xdotool(self, *words):
        return subprocess.check_output(
            ["xdotool", *map(str, words)], env={"DISPLAY": self.display}, text=True, timeout=60
        )

    def resize(self, x, y, width, height):
        window = self.xdotool("search", "--onlyvisible", "--name", "Git Gui").split()[0]
        self.xdotool("windowmove", window, x, y, "windowsize", "--sync", window, width, height)


@contextmanager
def workplace(folder):
    """The program ends with the display."""
    if not (shutil.which("Xvfb") and shutil.which("xdotool") and Path("/usr/lib/git-core/git-gui").exists()):
        pytest.skip("It needs the Debian packages xvfb, xdotool and git-gui")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1100x760x24", "-noreset", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            place = Workplace(f":{int(server.stdout.readline())}", folder, server)
            place.git("init", "--quiet", "--initial-branch=main")
            (folder / ".git/info/exclude").write_text(".*\n")
            font = '-family "DejaVu Sans" -size -14'
            for key, value in {"user.name": "Test", "user.email": "test@example.com", "gui.fontui": font}.items():
                place.git("config", key, value)
            place.git("commit", "--quiet", "--allow-empty", "--message", "Begin")
            place.stage()
            yield place
        finally:
            server.terminate()
