"""Takes a workspace task from request to outcome, and tries a stored one again for the evolver."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from sideclaw.daemon.agent.codec import dump_move, dump_screen
from sideclaw.daemon.agent.moves import Wait
from sideclaw.daemon.agent.values import Provenance, kind_of
from sideclaw.daemon.agent.workspace.agent import WorkspaceAgent
from sideclaw.daemon.agent.workspace.checking import run_check
from sideclaw.daemon.agent.workspace.folder import Draft, Folder
from sideclaw.daemon.agent.workspace.frame_views import Frames, FrameView
from sideclaw.daemon.agent.workspace.keyframes import Keyframes
from sideclaw.daemon.agent.workspace.speech import SpokenPassage, heard
from sideclaw.daemon.agent.workspace.stored_task import record, rerun
from sideclaw.daemon.agent.workspace.task import Task, TaskContext, TaskResult
from sideclaw.daemon.agent.workspace.versions import StoredVersion, VersionStore
from sideclaw.daemon.bank import answer_evidence, plans, runs, steps, verdicts
from sideclaw.daemon.bank.runs import Outcome, RunStatus
from sideclaw.daemon.bank.steps import StepRow, StepState
from sideclaw.daemon.errors import Code, DaemonError
from sideclaw.daemon.recall.index import Index
from sideclaw.daemon.service.events import EventLog
from sideclaw.daemon.service.runner import Runner
from sideclaw.daemon.skills.cancellation import stopped_by_person
from sideclaw.daemon.skills.feedback import FeedbackRecorder
from sideclaw.daemon.skills.injection import Injector, PromptUse
from sideclaw.daemon.skills.trials import Case
from sideclaw.edge.devices.screen import Geometry, Screen
from sideclaw.models.chat import Caller, Usage

_SAID_CHARACTERS = 400


@dataclass(frozen=True)
class Workspaces:
    index: Index
    agent: WorkspaceAgent
    injector: Injector
    feedback: FeedbackRecorder
    events: EventLog
    runner: Runner
    versions: VersionStore
    private: Sequence[Path]
    reruns_checks: bool = False

    def folder(self, path: Path) -> Folder:
        return Folder.at(path, self.private)

    def start(self, path: Path, task: Task, origin: str, frames: Frames | None = None) -> int:
        """Queue a task, and return its run. `frames`, if given, takes the place of the stored keyframes."""
        folder, frames = self.folder(path), frames or Keyframes.of(self.index, task.source)
        folder.names()  # Refuses a folder that is too large, before there is a run.
        self.runner.check_room()
        run = runs.create(self.index.bank, "workspace", task.text, origin)
        self.events.emit(RunStatus.QUEUED, task.text, run=run)
        self.runner.submit(run, partial(self._carry_out, run, folder, task, frames))
        return run

    def rerun(self, case: Case, injector: Injector, caller: Caller, spend: Callable[[Usage], None]) -> bool | None:
        return rerun(case, self.agent, self.index, injector, caller, spend, reruns_check=self.reruns_checks)

    def _carry_out(self, run: int, folder: Folder, task: Task, frames: Frames, caller: Caller) -> Outcome:
        bank, mask, draft, looked = self.index.bank, self.index.mask, Draft(folder), list[FrameView]()
        replay = record(task, draft, mask)
        verdicts.keep_replay(bank, run, PromptUse.WORKSPACE, replay.model_dump_json())
        step, shown = partial(self._step, run), partial(self.injector.shown, run)
        context = TaskContext(
            draft, frames, self.injector, caller, mask, partial(runs.spend, bank, run), step, shown, looked.extend
        )
        result, listened = TaskResult(), list[SpokenPassage]()

        def listen(question: str) -> list[SpokenPassage]:
            listened.extend(found := heard(self.index, task.source, question))
            return found

        context.heard = listen
        try:
            result = self.agent.carry_out(task, context)
        except DaemonError as error:
            if error.code is not Code.NOT_SEEN:
                raise
            if task.check:
                self.feedback.record(run, False, note=str(error))
            return Outcome(RunStatus.FAILED, str(error))
        finally:
            if context.order:
                replay.order, replay.weighed = context.order, mask(context.weighed)
                verdicts.keep_replay(bank, run, PromptUse.WORKSPACE, replay.model_dump_json())
            # All that it saw is evidence, so that forgetting a keyframe takes the run with it.
            plans.cite_also(bank, run, list(dict.fromkeys(view.sighting.id for view in (*result.evidence, *looked))))
            answer_evidence.cite_utterances(bank, run, [each.id for speech in listened for each in speech.said])
        if caller.cancel.is_set():
            raise stopped_by_person()
        replaced = self.versions.commit(draft, run)
        for name, text in result.values.items():
            runs.put_value(bank, run, runs.ValueRow(name, text, kind_of(text), Provenance.SCREEN))
        answer = result.answer and mask(result.answer)
        outcome = Outcome(RunStatus.DONE, mask(_tell(result, replaced, folder)), answer=answer)
        return self._checked(run, task.check, folder, outcome, caller) if task.check else outcome

    def _checked(self, run: int, check: str, folder: Folder, outcome: Outcome, caller: Caller) -> Outcome:
        checked = run_check(check, folder.root, caller.cancel)
        said = " ".join(self.index.mask(checked.output).split())[-_SAID_CHARACTERS:]
        self.feedback.record(run, checked.exit_code == 0, note=said, given=outcome.answer)
        if checked.exit_code == 0:
            return replace(outcome, reason=f"The check passed. {outcome.reason}".strip())
        how = "ran out of time" if checked.exit_code is None else f"exited with {checked.exit_code}"
        reason = f"The check {how}{f': {said}' if said else ''}".removesuffix(".")
        return replace(outcome, status=RunStatus.FAILED, reason=f"{reason}. {outcome.reason}".strip())

    def _step(self, run: int, action: str, who: str) -> None:
        # Every step is stored with a move and a screen. These touch no device, so both are empty.
        row = StepRow(dump_move(Wait()), self.index.mask(action), "", who, None, "", StepState.DONE)
        number = steps.add(self.index.bank, run, row, dump_screen(Screen(Geometry(0, 0), (), "")))
        self.events.emit("step", f"{number}. {row.action} ({who})", run=run)


def _tell(result: TaskResult, replaced: Sequence[StoredVersion], folder: Folder) -> str:
    said = [result.note, f"From {' '.join(result.citations)}." if result.citations else ""]
    for each in replaced:
        undo = f"sideclaw workspace restore {shlex.quote(str(folder.root))} {each.number}"
        said.append(f"{'Created' if each.size is None else 'Changed'} {each.file}; `{undo}` undoes that.")
    return " ".join(filter(None, said))
