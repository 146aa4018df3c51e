"""Nothing public disappears or changes its type, and nothing becomes public unnoticed.

`surface.txt` has a line for each public name. After adding one, run this file with EXTEND_SURFACE=1, which adds lines
and never removes any.
"""

import inspect
import json
import os
import re
import subprocess
from pathlib import Path
from typing import get_type_hints

import anyio
import typer
from pydantic import TypeAdapter

from sideclaw import ipc
from sideclaw.daemon import errors as daemon_errors
from sideclaw.daemon.cli.bridge import Bridge
from sideclaw.daemon.cli.main import application_for
from sideclaw.daemon.cli.web import api
from sideclaw.daemon.cli.web.app import private_routes
from sideclaw.daemon.service.config import Config
from sideclaw.daemon.service.handlers.routes import ROUTES
from sideclaw.daemon.service.notices.notifier import NEWS, Notice
from sideclaw.daemon.skills.export_format import Export
from sideclaw.edge import errors as edge_errors
from sideclaw.ipc.wire import Call, WireReply
from sideclaw.models import errors as model_errors
from support.clips import screen, slides, write_clip
from support.daemon import SIDECLAW, serving, sideclaw_json
from support.endpoint import stand_in_endpoint
from support.operating import TINY_MODELS
from support.watching import room_jpeg

LIST = Path(__file__).with_name("surface.txt")
ROOT = Path(__file__).parents[2]
LISTED_AS = {"Intent": "Subtask", "MappedPage": "Page"}
"""A class's name is not public. One that was renamed keeps its lines, so that its fields are still held."""


def hold(section, found):
    lines = set(LIST.read_text("utf-8").splitlines())
    listed, found = {line for line in lines if line.startswith(f"{section} ")}, {f"{section} {each}" for each in found}
    assert sorted(listed - found) == [], "These are public, and must stay"
    if os.environ.get("EXTEND_SURFACE"):
        LIST.write_text("".join(f"{line}\n" for line in sorted(lines | found)), "utf-8")
    else:
        assert sorted(found - listed) == [], "If these are meant to be kept for good, run this with EXTEND_SURFACE=1"


def type_of(schema):
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        return LISTED_AS.get(name, name)
    if "anyOf" in schema:
        return "|".join(map(type_of, schema["anyOf"]))
    inner = schema.get("items") or schema.get("additionalProperties")
    return schema.get("type", "any") + (f"[{type_of(inner)}]" if isinstance(inner, dict) else "")


def words_of(schema):
    """The values that an enumeration allows, at any depth."""
    yield from schema.get("enum", [schema["const"]] if "const" in schema else [])
    for inner in (*schema.get("anyOf", ()), *filter(None, [schema.get("items")])):
        yield from words_of(inner)


def fields(owner, schema, *, given=True):
    """What a JSON schema promises. Being required matters only for what a user has `given`."""
    for name, inner in schema.get("properties", {}).items():
        yield f"{owner} {name}: {type_of(inner)}" + ", required" * (given and name in schema.get("required", ()))
        yield from (f"{owner} {name} = {word}" for word in words_of(inner))
    yield from (f"{owner} = {word}" for word in words_of(schema))
    for name, inner in schema.get("$defs", {}).items():
        yield from fields(LISTED_AS.get(name, name), inner, given=given)


def test_commands_and_their_flags():
    def parts(name, command):
        yield name
        arguments = [each for each in command.params if each.param_type_name == "argument"]
        for each in command.params:
            labels = [f"argument {arguments.index(each) + 1}"] if each in arguments else each.opts + each.secondary_opts
            yield from (f"{name} {label}" + ", required" * each.required for label in labels)
        for word, inner in getattr(command, "commands", {}).items():
            yield from parts(f"{name} {word}", inner)

    hold("command", parts("sideclaw", typer.main.get_command(application_for([]))))


def test_socket_operations_and_their_results():
    asked, results = [], [*fields("Notice", Notice.model_json_schema(), given=False)]
    for op, (request, handler) in ROUTES.items():
        result = get_type_hints(handler)["return"]
        asked += [f"{op} gives {result.__name__}", *[f"{op} is done once"] * request.once]
        asked += fields(op, request.model_json_schema())
        results += fields(result.__name__, result.model_json_schema(), given=False)
    envelopes = [
        *fields("Call", Call.model_json_schema()),
        *fields("Reply", WireReply.model_json_schema(), given=False),
    ]
    hold("socket", asked + envelopes)
    hold("result", results)


def test_what_the_commands_without_an_operation_print(scratch_home, tmp_path, monkeypatch, embedder, tiny_vision):
    def keys(name, printed):
        for key, value in printed.items():
            yield f"{name} {key}"
            if isinstance(value, list) and value and isinstance(value[0], dict):
                yield from keys(f"{name} {key}", value[0])

    def run(name, *arguments):
        found.extend(keys(f"{name}:", printed := sideclaw_json(*name.split(), *arguments)))
        return printed

    def start(name, *arguments):
        with subprocess.Popen([SIDECLAW, name, *arguments, "--json"], stdout=subprocess.PIPE) as process:
            first = process.stdout.readline()
            process.terminate()
        found.extend(keys(f"{name}:", json.loads(first)))

    found = []
    for name in ("systemctl", "loginctl"):
        (tmp_path / name).write_text("#!/bin/sh\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    write_clip(clip := tmp_path / "clip.mp4", slides((0, screen("Inbox"))), 2)
    (picture := tmp_path / "room.jpg").write_bytes(room_jpeg(1))

    run("gate", clip)
    run("models list")
    run("models pull", "minilm")
    run("service install")
    run("service uninstall")
    start("ui", "--listen", "127.0.0.1:0")
    start("serve")
    with stand_in_endpoint() as server:
        start(
            "host", "--url", server.url, "--model", "m", "--no-vision", "--context", "4096", "--listen", "127.0.0.1:0"
        )
    run("host invite")
    run("host revoke", run("host keys")["keys"][0]["id"])
    with serving(scratch_home, TINY_MODELS) as (_, client):
        run("runs export", client.wait(client.evolve().run).run, tmp_path / "run.html")
        run("push", picture)
        (tmp_path / "systemctl").write_text("#!/bin/sh\nexit 1\n")  # Otherwise it would wait for the page's service.
        run("setup")
    run("bank backup", tmp_path / "backup.db")
    run("bank restore", tmp_path / "backup.db")
    hold("printed", found)


def test_the_types_of_notices():
    hold("notice", NEWS)


def test_config_keys():
    hold("config", fields("Config", Config.model_json_schema()))


def test_the_export_format():
    hold("export", fields("Export", Export.model_json_schema()))


def test_python_names_and_arguments():
    def parts(name, function):
        yield name
        for place, each in enumerate(list(inspect.signature(function).parameters.values())[1:], 1):
            how = {each.KEYWORD_ONLY: "by keyword", each.VAR_POSITIONAL: f"from {place} on"}.get(each.kind, place)
            yield f"{name} {each.name}: {how}" + ", required" * (each.default is each.empty)

    found = [name for name in ipc.__all__ if getattr(ipc, name)]
    found += parts("Client", ipc.Client.__init__)
    for name in ipc.__all__:
        for kind in (each for each in getattr(ipc, name).__mro__ if each.__module__.startswith("sideclaw.")):
            for member, value in vars(kind).items():
                if not member.startswith(("_", "model_")) and isinstance(value, property):
                    found.append(f"{name}.{member}")
                elif not member.startswith(("_", "model_")) and inspect.isfunction(value):
                    found += parts(f"{name}.{member}", value)
    hold("python", found)


def test_mcp_tools():
    tools = anyio.run(Bridge(None).server().list_tools)
    hold("mcp", [line for tool in tools for line in (tool.name, *fields(tool.name, tool.input_schema))])


def test_web_addresses(monkeypatch):
    found = [f"GET {each.path}" for each in private_routes(None) if "GET" in each.methods]
    monkeypatch.setattr(api, "route", lambda method, path, handler: (f"{method} {path}", handler))
    for name, handler in api.Api(None).routes():
        found += [name, *fields(name, TypeAdapter(handler).json_schema())]
    hold("web", found)


def test_error_codes():
    found = [code.value for module in (daemon_errors, edge_errors, model_errors) for code in module.Code]
    for path in (*ROOT.glob("daemon/**/*.py"), *ROOT.glob("ipc/**/*.py")):
        found += re.findall(r'(?:SideclawError\(|NoDaemonError\(|_refusal\([\w.]+,)\s*"(\w+)"', path.read_text("utf-8"))
    hold("error", found)
