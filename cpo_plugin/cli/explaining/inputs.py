"""The call that `cpo explain` is asked about."""

import os
from typing import IO, Any

import msgspec

from cpo_plugin.cli.output import Misuse
from cpo_plugin.cli.workspace import Workspace
from cpo_plugin.engine.example_runner.calls import call_for
from cpo_plugin.events import KINDS
from cpo_plugin.events.call import Call
from cpo_plugin.host.claude import payload
from cpo_plugin.policy.document import unknown
from cpo_plugin.policy.examples import check_data
from cpo_plugin.policy.syntax import Example
from cpo_plugin.system import places
from cpo_plugin.system.errors import CpoError
from cpo_plugin.system.files import within


def from_payload(file: IO[bytes]) -> tuple[Workspace, Call | None]:
    """No call for a hook that CPO has never heard of. A payload from another machine is judged
    by this project's policies, with its own folder standing for the project."""
    try:
        raw = file.read(payload.MAX_PAYLOAD_BYTES + 1)
        fields = payload.parse(raw.removeprefix(b"\xef\xbb\xbf"))
        if "hook_event_name" not in fields:
            raise CpoError('it has no "hook_event_name"')
        workspace, kind = Workspace(), payload.kind_of(fields)
        cwd = os.path.realpath(str(fields.get("cwd") or os.getcwd()))
        project = workspace.project if within(cwd, workspace.project) else places.find_project(cwd)
        theirs = Workspace(project)
        if any(source.layer == "project" for source in theirs.sources):
            workspace = theirs
        return workspace, payload.to_call({**fields, "cwd": cwd}, kind, project) if kind else None
    except (CpoError, ValueError) as error:
        raise Misuse(f"--payload: {error}. Give the JSON that a hook gets on stdin.") from None


def from_options(workspace: Workspace, fields: dict[str, Any], given: dict[str, Any]) -> Call:
    """The options are the keys of an example, tried in the real project."""
    example = msgspec.convert(fields, Example)
    if example.event and example.event not in KINDS:
        raise unknown("event", example.event, KINDS)
    if example.event:
        check_data(example.event, example.data)
    cwd = os.getcwd() if within(os.getcwd(), workspace.project) else workspace.project
    assumed = {"session.id": "explain", "session.cwd": cwd} | given
    try:
        return call_for(example, [], workspace.project, assumed)
    except msgspec.ValidationError as error:
        raise Misuse(f"that makes no {example.event or 'call'}: {error}.") from None
