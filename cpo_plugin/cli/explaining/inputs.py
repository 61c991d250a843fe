"""Builds the call that `cpo explain` is asked about, from options or from a hook's payload."""

import os
from typing import IO

import msgspec

from cpo_plugin.agents import decoding
from cpo_plugin.agents.registry import DEFAULT, host_for
from cpo_plugin.cli import assignments
from cpo_plugin.cli.output import Json, Misuse
from cpo_plugin.cli.workspace import Workspace
from cpo_plugin.engine.example_runner.calls import call_for
from cpo_plugin.events import KINDS
from cpo_plugin.events.call import Call
from cpo_plugin.language.document import unknown
from cpo_plugin.language.examples import check_data
from cpo_plugin.language.syntax import Example
from cpo_plugin.language.vocabulary import Vocabulary
from cpo_plugin.paths.pure import absolute, within
from cpo_plugin.paths.spelling import resolve_links
from cpo_plugin.system import places
from cpo_plugin.system.environment import PROCESS
from cpo_plugin.system.errors import CpoError

_SUBJECTS = ("shell", "read", "write", "fetch", "prompt")
# An option that means nothing without another.
_GOES_WITH = {"content": "write", "input": "tool"}


def assumptions(pairs: tuple[str, ...]) -> Json:
    """Parse --given, and reject a value that doesn't exist."""
    assumed = assignments.parse(pairs)
    vocabulary = Vocabulary(list(KINDS), {}, {})
    for path in assumed:
        if not path.startswith(("let.", "options.")):  # each bundle has its own
            vocabulary.type_at(path)
    return assumed


def example_fields(options: Json, has_payload: bool) -> Json:
    """Return the options that were given, as an example's keys. They must describe one call."""
    fields = {}
    for key, value in options.items():
        if key in ("input", "data"):
            value = assignments.parse(value) or None
        if value is not None:
            fields[key] = value

    subjects = sum(key in fields for key in _SUBJECTS)
    # --tool and --event qualify a subject, or stand in for one.
    if subjects == 0 and ("tool" in fields or "event" in fields):
        subjects = 1
    if has_payload:
        subjects += 1
    if subjects != 1:
        raise Misuse(
            "give one thing to explain: a command in quotes, as in cpo explain 'git push -f', or"
            " --payload, --read, --write, --fetch, --prompt, --tool or --event."
        )
    for key, needed in _GOES_WITH.items():
        if key in fields and needed not in fields:
            raise Misuse(f"--{key} goes with --{needed}.")
    return fields


def from_options(workspace: Workspace, fields: Json, given: Json) -> Call:
    """Return the call that an example with these keys would make in the real project."""
    example = msgspec.convert(fields, Example)
    if example.event:
        if example.event not in KINDS:
            raise unknown("event", example.event, KINDS)
        check_data(example.event, example.data)
    cwd = absolute(".")
    if not within(cwd, workspace.project):
        cwd = workspace.project
    assumed = {"session.id": "explain", "session.cwd": cwd} | given
    try:
        return call_for(example, DEFAULT, [], workspace.project, assumed)
    except msgspec.ValidationError as error:
        raise Misuse(f"that makes no {example.event or 'call'}: {error}.") from None


def from_payload(file: IO[bytes]) -> tuple[Workspace, Call | None]:
    """Return the workspace whose policies apply, and the call, or None for an unknown hook."""
    try:
        return _decode(decoding.parse(file.read(decoding.MAX_PAYLOAD_BYTES + 1)))
    except (CpoError, ValueError) as error:
        raise Misuse(f"--payload: {error}. Give the JSON that a hook gets on stdin.") from None


def _decode(payload: Json) -> tuple[Workspace, Call | None]:
    if "hook_event_name" not in payload:
        raise CpoError('it has no "hook_event_name"')
    workspace = Workspace()
    cwd = resolve_links(str(payload.get("cwd") or os.getcwd()))
    project = workspace.project
    if not within(cwd, project):
        project = places.find_project(cwd)
    # A payload from another machine names a folder with no policies here. This project's apply.
    theirs = Workspace(project)
    if any(file.layer == "project" for file in theirs.files):
        workspace = theirs

    host = host_for("", payload, PROCESS)
    kind = host.kind_of(payload, "")
    if kind is None:
        return workspace, None
    return workspace, host.decode(payload | {"cwd": cwd}, kind, project, PROCESS)
