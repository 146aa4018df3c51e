"""The daemon's parts, and how they are wired."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path

from sideclaw.daemon.agent.guard.risk import learned_judge
from sideclaw.daemon.agent.guard.secrets import Vault
from sideclaw.daemon.agent.mapping.survey import survey
from sideclaw.daemon.agent.means import Means
from sideclaw.daemon.agent.reading.names import NameReader
from sideclaw.daemon.agent.reading.questions import QuestionReader
from sideclaw.daemon.agent.tools.toolbox import Toolbox
from sideclaw.daemon.agent.unquoted import UnquotedCheck
from sideclaw.daemon.agent.workspace.agent import WorkspaceAgent
from sideclaw.daemon.agent.workspace.versions import VersionStore
from sideclaw.daemon.bank import queued_runs, runs
from sideclaw.daemon.bank.bank import Bank
from sideclaw.daemon.bank.verdicts import note_hot
from sideclaw.daemon.recall.index import Index
from sideclaw.daemon.service.app_policy import AppLists
from sideclaw.daemon.service.config import Config
from sideclaw.daemon.service.devices import DeviceRegistry
from sideclaw.daemon.service.events import EventLog
from sideclaw.daemon.service.evolving import Evolution
from sideclaw.daemon.service.excluded import ExcludedApps
from sideclaw.daemon.service.forgetting.eraser import Eraser, Holders
from sideclaw.daemon.service.hosts.agent_access import AgentAccess
from sideclaw.daemon.service.hosts.hosts import Hosts
from sideclaw.daemon.service.hosts.meter import Meter
from sideclaw.daemon.service.indexing import Indexer
from sideclaw.daemon.service.notices.notifier import Notifier
from sideclaw.daemon.service.operating import Operator
from sideclaw.daemon.service.paths import Paths
from sideclaw.daemon.service.recall_wire import digest_to_wire
from sideclaw.daemon.service.reflecting import Reflector
from sideclaw.daemon.service.roles import Roles, cast_roles, detector_of, profile_of
from sideclaw.daemon.service.runner import INTERRUPTED, Runner
from sideclaw.daemon.service.tasks import Tasks
from sideclaw.daemon.service.timekeeper import Timekeeper
from sideclaw.daemon.service.toolbox_setup import open_toolbox
from sideclaw.daemon.service.triggers.triggers import TriggerService
from sideclaw.daemon.service.voice.speaker import Speaker
from sideclaw.daemon.service.watchdog import StallDetector
from sideclaw.daemon.service.watching.scribe import Scribe
from sideclaw.daemon.service.watching.watching import Watching
from sideclaw.daemon.service.workspaces import Workspaces
from sideclaw.daemon.skills import card_folder
from sideclaw.daemon.skills.atlas import Atlas
from sideclaw.daemon.skills.card_shelf import CardShelf
from sideclaw.daemon.skills.cards import Cards
from sideclaw.daemon.skills.injection import Injector, PromptUse
from sideclaw.daemon.skills.library import Library
from sideclaw.daemon.skills.memories import MemoryStore
from sideclaw.daemon.skills.plans_library import Plans
from sideclaw.daemon.skills.routine_shelf import RoutineShelf
from sideclaw.ipc import Event
from sideclaw.models.chat import Priority
from sideclaw.models.runtime import Runtime
from sideclaw.models.specs import DEFAULT_TEXT, LocalSpec
from sideclaw.models.store import Store


@dataclass(frozen=True)
class Daemon:
    """What request handlers work with."""

    version: str
    started: float
    paths: Paths
    stalls: StallDetector
    config: Config
    frames: Path
    bank: Bank
    events: EventLog
    timekeeper: Timekeeper
    runtime: Runtime
    hosts: Hosts
    agent_access: AgentAccess
    meter: Meter
    roles: Roles
    vault: Vault
    devices: DeviceRegistry
    tasks: Tasks
    questions: Runner
    indexer: Indexer
    scribe: Scribe
    watching: Watching
    excluded: ExcludedApps
    app_lists: AppLists
    eraser: Eraser
    triggers: TriggerService
    notifier: Notifier
    speaker: Speaker
    library: Library
    memories: MemoryStore
    injector: Injector
    toolbox: Toolbox
    reflector: Reflector
    evolution: Evolution
    workspaces: Workspaces


@contextmanager
def assemble(paths: Paths, config: Config, publish: Callable[[Event], None]) -> Iterator[Daemon]:
    """Start every part; they stop in the opposite order."""
    with ExitStack() as parts:
        bank = parts.enter_context(closing(Bank(paths.bank)))
        events = EventLog(bank, publish)
        vault = Vault(paths.secrets)
        frames = paths.frames(config.watch.frames_dir)
        broker = None
        if config.mqtt.url and not config.local_only:
            from sideclaw.daemon.service.mqtt.publisher import Publisher  # Only now, since it loads paho.

            broker = Publisher(bank, events, config.mqtt, vault, frames, paths.config.parent)
        notifier = Notifier(bank, events, config, vault, frames, paths.config.parent, broker)
        parts.callback(notifier.close)
        speaker = parts.enter_context(closing(Speaker(bank, events, config, paths.config.parent)))
        timekeeper = Timekeeper(bank, events)
        not_begun = {row.run for row in queued_runs.listed(bank)}
        for status in runs.ACTIVE:
            for run in sorted(set(runs.with_status(bank, status)) - not_begun):
                events.advance(run, INTERRUPTED)
        for run in runs.with_status(bank, runs.RunStatus.BLOCKED):
            if runs.is_private(bank, run):  # What it asked about was never stored.
                events.advance(run, INTERRUPTED, [runs.RunStatus.BLOCKED])

        models = config.models
        runtime = Runtime(
            Store(),
            memory_mb=models.memory_mb,
            idle_seconds=models.idle_seconds,
            threads=models.threads,
            speech=models.speech,
        )
        parts.callback(runtime.close)
        app_lists: AppLists = AppLists(config, lambda: devices.all())
        hosts = Hosts(paths.pairing, config, bank, app_lists.shows)
        roles = cast_roles(config, runtime, hosts, paths.config.parent)

        profile = profile_of(models.executor, paths.config.parent)
        executor = runtime.chat(LocalSpec(DEFAULT_TEXT)) if profile else roles.executor
        index = Index(
            bank=bank,
            frames=frames,
            reader=runtime.reader,
            detector=detector_of(config, runtime, paths.config.parent),
            images=runtime.images,
            vision=roles.vision,
            embedder=runtime.embedder,
            multilingual=runtime.multilingual,
            language=QuestionReader(executor, roles.find_planner, runtime.embedder),
            naming=NameReader(executor, roles.find_planner),
            discard=lambda picture: watching.frame_store.delete([picture]),
            mask=vault.mask,
            shows_secret=vault.shows,
        )
        excluded = ExcludedApps(config.watch.excluded_apps, lambda: {e.name: e.device for e in devices.all()})
        library = Library(bank, runtime.embedder, excluded.met, UnquotedCheck(runtime.multilingual))
        memories = MemoryStore(bank, runtime.embedder, vault.mask)
        seeds = card_folder.read(card_folder.SEEDS) if config.cards.seed else ()
        cards = Cards(bank, runtime.embedder, vault.mask, seeds)
        injector = Injector(memories, [RoutineShelf(library), CardShelf(cards)], partial(note_hot, bank))
        evolution = Evolution(config.cards, cards, injector, index, roles, events)
        parts.callback(evolution.stop)
        toolbox = parts.enter_context(open_toolbox(config, paths.config.parent, index, injector, roles, vault, events))
        reflector = Reflector(bank, memories, roles.find_planner, events)

        means = Means(
            bank=bank,
            library=library,
            atlas=Atlas(bank, lambda screen: survey(screen, runtime.multilingual), excluded.met),
            plans=Plans(bank, library.bind),
            injector=injector,
            toolbox=toolbox,
            embedder=runtime.multilingual,
            executor=executor,
            find_planner=roles.find_planner,
            vision_executor=(roles.executor, profile) if profile else None,
            planner_profile=profile_of(models.planner, paths.config.parent) if roles.planner else None,
        )
        devices = parts.enter_context(closing(DeviceRegistry(bank, events, runtime.reader, vault, paths.device_notes)))
        operator = Operator(
            bank, events, config, vault, devices, learned_judge(runtime.multilingual), excluded.on, app_lists
        )
        tasks = Tasks(means, events, config, vault, devices, operator)
        questions = Runner("questions", events, Priority.QUESTION)
        parts.callback(questions.stop)
        agent = WorkspaceAgent(roles.executor, roles.vision, runtime.multilingual, roles.find_planner)
        versions, private = VersionStore(paths.data / "versions"), (paths.data, paths.config.parent, frames)
        workspaces = Workspaces(
            index, agent, injector, evolution.feedback, events, questions, versions, private, config.cards.rerun_checks
        )
        evolution.rehearsals[PromptUse.WORKSPACE] = workspaces.rerun
        indexer = Indexer(index, events, config.watch.index_cpu)
        parts.callback(indexer.stop)
        scribe = Scribe(bank, events, runtime.transcriber, runtime.multilingual, vault.mask)
        parts.callback(scribe.chore.stop)
        scribe.chore.start()
        watching: Watching = Watching(bank, events, config, frames, devices, indexer, scribe)
        parts.callback(watching.close)
        indexer.chore.start()  # It deletes pictures through the frame store, which exists only now.
        notifier.start(partial(digest_to_wire, index))
        caches = library.reload, tasks.plans.reload, scribe.chore.wake
        holders = Holders(timekeeper, watching, versions, devices, (questions, evolution.runner), caches)
        eraser = parts.enter_context(closing(Eraser(bank, events, vault, holders)))
        reflector.start()  # Only now, when the eraser has removed what a restore brought back.
        parts.callback(reflector.stop)
        triggers = parts.enter_context(
            closing(TriggerService(index, events, timekeeper, tasks, devices, watching, vault))
        )
        scribe.on_said.append(lambda said: triggers.wake())
        if broker:
            broker.start(watching.sessions)  # Only now, when the eraser has finished any forgetting that was cut short.
            parts.callback(broker.close)

        yield Daemon(
            version=version("sideclaw"),
            started=time.time(),
            paths=paths,
            stalls=StallDetector(),
            config=config,
            frames=frames,
            bank=bank,
            events=events,
            timekeeper=timekeeper,
            runtime=runtime,
            hosts=hosts,
            agent_access=operator.agent_access,
            meter=Meter(bank, events, operator.agent_access),
            roles=roles,
            vault=vault,
            devices=devices,
            tasks=tasks,
            questions=questions,
            indexer=indexer,
            scribe=scribe,
            watching=watching,
            excluded=excluded,
            app_lists=app_lists,
            eraser=eraser,
            triggers=triggers,
            notifier=notifier,
            speaker=speaker,
            library=library,
            memories=memories,
            injector=injector,
            toolbox=toolbox,
            reflector=reflector,
            evolution=evolution,
            workspaces=workspaces,
        )
