"""Keeps out of a report the text of each file that the agent may not read.

The agent may run `cpo explain`, which works out a call's effects from the real files.
"""

import os
from typing import Any

from msgspec.structs import replace

from cpo_plugin.cli.output import Json
from cpo_plugin.engine.context import RunContext
from cpo_plugin.engine.decision import Judgement, Miss
from cpo_plugin.engine.judge import judge
from cpo_plugin.engine.untrusted.script_secrets import reads_of, secrets_of_scripts
from cpo_plugin.engine.untrusted.view import may_be_held_back
from cpo_plugin.events.call import Call
from cpo_plugin.language.facts import all_tests
from cpo_plugin.language.model import Rulebook
from cpo_plugin.language.values.command import message_files
from cpo_plugin.paths.pure import from_folder
from cpo_plugin.paths.spelling import real_path
from cpo_plugin.shell.model import Command
from cpo_plugin.system.errors import CpoError
from cpo_plugin.system.text import MASK


class Masking:
    """What must be masked in the report on one call, which has been judged."""

    def __init__(self, call: Call, guards: Rulebook) -> None:
        """A file is private if `guards` would stop its reading."""
        commands = _commands_of(call)
        read = {access.path for access in reads_of(call)} if commands else set()
        touched = filter(os.path.isfile, read | _named_files(call, commands))
        self._private = {path for path in touched if _is_guarded(call, path, guards)}
        self._script_secrets: list[str] = []
        self._hides_scripts = False
        if read & self._private:
            self._script_secrets = secrets_of_scripts(call, self._private.__contains__)
            # A command doesn't say from which file it comes.
            self._hides_scripts = any(command.in_script for command in commands)

    def in_judgement(self, judgement: Judgement) -> Judgement:
        """Mask what the tests saw, and a rewritten result."""
        if not self._private:
            return judgement
        traces = [
            replace(trace, misses=[self._in_miss(miss) for miss in trace.misses])
            for trace in judgement.traces
        ]
        output = _without_original(judgement.decision.updated_output)
        decision = replace(judgement.decision, updated_output=output)
        return replace(judgement, decision=decision, traces=traces)

    def in_event_data(self, data: Json) -> Json:
        """Mask an event's fields, which are given as plain data."""
        masked = dict(data)
        if data.get("before") and data.get("path") in self._private:
            _mask_old_text(masked)
        if "toolResponse" in data and self._private:
            masked["toolResponse"] = _without_original(data["toolResponse"])
        if "commands" in data and self._hides_scripts:
            masked["commands"] = [it for it in data["commands"] if not it["inScript"]]
        return masked

    def in_texts(self, value: Any) -> Any:
        """Mask, at any depth, what a script assigns. It may turn up in any later word or path."""
        if isinstance(value, dict):
            return {key: self.in_texts(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.in_texts(item) for item in value]
        if isinstance(value, str):
            for secret in self._script_secrets:
                value = value.replace(secret, MASK)
        return value

    def _in_miss(self, miss: Miss) -> Miss:
        condition, _ = miss
        shows_text = any(may_be_held_back(test.path) for test in all_tests(condition))
        if shows_text or self._hides_scripts:
            return Miss(condition, MASK)
        return miss


def _commands_of(call: Call) -> list[Command]:
    try:
        return call.script.commands if call.script else []
    except (CpoError, ValueError):
        return []  # the judgement names the cause


def _named_files(call: Call, commands: list[Command]) -> set[str]:
    """Return the paths of the call's events, and the files whose reading raises none."""
    paths = {event.path for event in call.events if event.path}
    for command in commands:
        folder = command.cwd or call.session.cwd
        paths.update(real_path(from_folder(folder, name)) for name in message_files(command))
    tool_path = getattr(call.data, "tool_input", {}).get("file_path")
    if isinstance(tool_path, str) and "\0" not in tool_path:
        paths.add(call.resolve(tool_path))
    return paths


def _is_guarded(call: Call, path: str, guards: Rulebook) -> bool:
    findings = judge(call.reading(path), guards, RunContext()).findings
    return any(finding.effect in ("deny", "ask") and not finding.failure for finding in findings)


def _mask_old_text(write: Json) -> None:
    write["before"] = MASK
    write["removed"] = [MASK] if write["removed"] else []
    # After an edit or an append, the new text still holds the old.
    if write["after"] and write["operation"] != "overwrite":
        write["after"] = MASK
        write["added"] = [MASK]


def _without_original(response: Any) -> Any:
    """Mask the file's text in a tool's response that was made up from the disk."""
    if isinstance(response, dict) and response.get("originalFile"):
        return response | {"originalFile": MASK}
    return response
