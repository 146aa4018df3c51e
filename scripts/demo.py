"""What `scripts/demo` shows. Every command that it prints is really run, with the real local models.

It begins with what needs no language model, while llama.cpp compiles and the models download.
"""

import os
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import closing, suppress
from itertools import count

from demo_parts import door
from demo_parts.supplies import LLAMA, ROOT, Supplies
from practice_rig import practice_phone, scratch_daemon

from sideclaw.ipc import Client, Run
from sideclaw.models.specs import DEFAULT_DETECTOR, DEFAULT_TEXT, DEFAULT_VISION, EMBEDDER, IMAGE_EMBEDDER, MULTILINGUAL

REQUEST = "hey, jot down a note called {} for me"
TITLES = ("Groceries", "Holiday plans")
QUESTIONS = ("Did anyone come to the door?", "What was the visitor wearing?")
EVIDENCE = ROOT / "build" / "demo-evidence.jpg"
TO_INDEX = (DEFAULT_DETECTOR, EMBEDDER, IMAGE_EMBEDDER)
TO_READ = (MULTILINGUAL, DEFAULT_TEXT)
_FIRST_USE = "The first time, the language model reads its prompts for this, which takes 2 cores about a minute."
_PATIENCE = 20
"""Seconds between signs of life."""


def part(title: str) -> None:
    print(f"\n== {title}", flush=True)


def sideclaw(*arguments: str) -> bool:
    print(f"\n$ sideclaw {shlex.join(arguments)}", flush=True)
    with subprocess.Popen(["sideclaw", *arguments], stdin=subprocess.DEVNULL) as command:
        try:
            for waited in count(_PATIENCE, _PATIENCE):
                with suppress(subprocess.TimeoutExpired):
                    return command.wait(_PATIENCE) == 0
                print(f"   still at it, after {waited} s", flush=True)
        finally:
            command.terminate()


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise SystemExit(f"\nThe demo failed: {otherwise}.")


def calls(run: Run) -> int:
    return run.usage.local_calls + run.usage.host_calls


def ask(client: Client, question: str) -> bool:
    answered = sideclaw("ask", question)
    for evidence in client.runs(1).runs[0].evidence[:1]:
        print(f"The first frame is kept as {shutil.copy(evidence.frame, EVIDENCE)}")
    return answered


def summarise(client: Client) -> None:
    print()
    for source in client.sources().sources:
        print(f"Frames of {source.name}: {source.frames} seen, {source.keyframes} kept.")
    for run in reversed(client.runs().runs):
        print(f"Model calls: {calls(run)} for {run.kind} {run.task!r}")


def watch(clip: str, supplies: Supplies) -> None:
    part("1. The gate keeps the frames that matter, with no model")
    require(sideclaw("gate", clip), "the video cannot be read")
    part("2. The detector follows who comes and goes, with no language model")
    supplies.need(*TO_INDEX)
    require(sideclaw("watch", clip, "--wait"), "the video was not watched")
    require(sideclaw("digest"), "there is no digest")


def operate(client: Client, supplies: Supplies) -> None:
    part("3. A casual request, on the practice phone")
    supplies.need(LLAMA, *TO_READ)
    with practice_phone() as phone:
        require(sideclaw("pair", "android", phone.address, "--name", "practice"), "the phone was not paired")
        notes = phone.state["notes"]["notes"]

        def jot(title: str) -> None:
            before, done = list(notes), sideclaw("do", REQUEST.format(title))
            require(done and notes == [*before, {"title": title, "body": ""}], "the phone does not have the new note")

        print(f"\n{_FIRST_USE}", flush=True)
        jot(TITLES[0])
        part("4. The same again, from the routine that it learned, with no model")
        jot(TITLES[1])
        require(calls(client.runs(1).runs[0]) == 0, "the second request needed a model")
        require(routines := client.skills(kind="routine").skills, "no routine was learned")
        sideclaw("skills", "show", str(routines[0].skill))


def tour(client: Client, supplies: Supplies) -> None:
    watch(os.path.relpath(door.record(EVIDENCE.with_name("door.mp4"))), supplies)
    require(client.digest().events, "the visitor was not seen")
    operate(client, supplies)
    part("5. Questions about the door")
    supplies.need(DEFAULT_VISION)
    print(f"\n{_FIRST_USE}", flush=True)
    answered = [ask(client, question) for question in QUESTIONS]
    summarise(client)
    require(all(answered), "a question was not answered")


def on_clip(client: Client, supplies: Supplies, clip: str, question: str) -> None:
    watch(clip, supplies)
    part("3. Your question")
    supplies.need(LLAMA, *TO_READ, DEFAULT_VISION)
    print(f"\n{_FIRST_USE}", flush=True)
    answered = ask(client, question)
    summarise(client)
    sys.exit(not answered)


def main() -> None:
    EVIDENCE.parent.mkdir(exist_ok=True)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # So that the compiler and the daemon are stopped.
    with closing(Supplies([*TO_INDEX, *TO_READ, DEFAULT_VISION])) as supplies, scratch_daemon() as client:
        if sys.argv[1:]:
            on_clip(client, supplies, *sys.argv[1:])
        else:
            tour(client, supplies)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
