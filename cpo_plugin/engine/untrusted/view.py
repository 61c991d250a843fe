"""Gives a policy the values that it asks for. An untrusted one gets none that could show a secret.

A condition can reveal a secret as surely as a message that quotes it, so both go through here.
"""

import os
import re
from collections.abc import Callable, Iterator
from typing import Any

import msgspec

from cpo_plugin.engine.untrusted.private_files import PrivateFiles
from cpo_plugin.engine.untrusted.script_secrets import reads_of
from cpo_plugin.events.actions import CONTENT_VALUES, FileWrite
from cpo_plugin.events.fields import attributes, child
from cpo_plugin.language.effects.redact import redacted_by
from cpo_plugin.language.model import Rulebook, root_of
from cpo_plugin.language.operators import texts_in
from cpo_plugin.language.values.command import message_files
from cpo_plugin.language.values.registry import Subject
from cpo_plugin.paths.pure import from_folder, join
from cpo_plugin.paths.spelling import real_path
from cpo_plugin.system import files
from cpo_plugin.system.errors import CpoError
from cpo_plugin.system.text import MASK

RUN_TRUST = "Its file is not trusted: review it, then run `cpo trust`."

# A command's message may be the text of a file that one of its flags names.
_MESSAGE_VALUES = ("command.message", "command.subject", "command.body")
# Fields of a tool's result that carry a file's text to hooks, though the agent doesn't get them.
_FILE_TEXT_FIELD = r"(?i)original|updated|patch|diff"
# The event's and the command's values that an untrusted policy may not get as they are.
_SENSITIVE_VALUES = (
    *CONTENT_VALUES,
    *_MESSAGE_VALUES,
    "data.content",
    "data.error",
    "data.toolResponse",
    "data.toolCalls",
)


class HeldBack(Exception):
    """A policy asked for something that it may not see. The message names that thing."""

    def __init__(self, what: str, way_out: str = RUN_TRUST) -> None:
        super().__init__(what)
        self.way_out = way_out


def may_be_held_back(path: str) -> bool:
    """Whether a `data.*` or `command.*` value may be masked or withheld, scripts' secrets aside."""
    return _value_name(path) in _SENSITIVE_VALUES


class View:
    """A subject's values and files, as a trusted policy sees them: all of them."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject

    def get(self, path: str) -> Any:
        """Return the value at a dotted path."""
        return self._subject.get(path)

    def get_for_secret_test(self, path: str) -> Any:
        """Return a value for the test `secret`. Only the test's result may be shown."""
        return self._subject.get(path)

    def check_event_path(self) -> None:
        """Raise HeldBack if `paths` and `exclude` may not be tried on the event's path."""

    def check_file_place(self, path: str, named: str) -> None:
        """Raise CpoError if the policy may not look for a file. `path` is `named`, resolved."""

    def check_file_text(self, path: str, text: str | None) -> None:
        """Raise HeldBack if the policy may not have this text of a file."""


class UntrustedView(View):
    """A subject's values and files, as an untrusted policy may see them."""

    def __init__(
        self,
        subject: Subject,
        rules: Rulebook,
        private: PrivateFiles,
        report_left_out: Callable[[str], None],
    ) -> None:
        """`report_left_out` is told, in words for the user, what was masked in a value."""
        super().__init__(subject)
        self._call = subject.call
        self._rules = rules
        self._private = private
        self._report_left_out = report_left_out
        # The last thing that was masked or removed in the value being read.
        self._left_out = ""

    def get(self, path: str) -> Any:
        """Return the value at a dotted path, less its secrets. Raise HeldBack if it is all one."""
        self._left_out = ""
        value = self._visible(path)
        if self._left_out:
            self._report_left_out(self._left_out)
        return value

    def get_for_secret_test(self, path: str) -> Any:
        """Whether a value holds a token reveals no token, so only variables stay hidden."""
        if root_of(path) == "env":
            return self.get(path)
        return self._subject.get(path)

    def check_event_path(self) -> None:
        """With `paths`, a policy could guess at a secret that is part of a path."""
        path = self._subject.event.path
        if path and any(secret in path for secret in self._private.script_secrets):
            raise HeldBack("a path made of a script's secret")

    def check_file_place(self, path: str, named: str) -> None:
        if self._call.project_root(path) is None:
            raise CpoError(f"{named} is outside the project. Run `cpo trust` to let it be read")

    def check_file_text(self, path: str, text: str | None) -> None:
        if self._private.holds_back(path, text):
            raise HeldBack(f"the text of {self._shown(path)}")

    def _visible(self, path: str) -> Any:
        if path in self._subject.given:
            return self._subject.get(path)
        if path == "data":
            fields = attributes(type(self._subject.event.data))
            return {name: self._visible(f"data.{name}") for name in fields}
        name = _value_name(path)
        value = self._subject.get(name)
        if not value:
            return self._subject.get(path)
        self._check_may_see(name, value)
        visible = self._without_secrets(name, value)
        if visible == value:
            return self._subject.get(path)
        if name == "command.values":
            # Only the subject knows a flag's other spellings.
            return self._without_secrets(name, self._subject.get(path))
        for key in path.split(".")[2:]:
            visible = child(visible, key)
        return visible

    def _check_may_see(self, name: str, value: Any) -> None:
        """Raise HeldBack if no part of this value may be seen."""
        if root_of(name) == "env" or name == "secrets.masked":
            raise HeldBack(name)
        if name == "data.content" and self._call.kind.name == "mcp.answer":
            raise HeldBack("your answer to an MCP server")
        if name in CONTENT_VALUES:
            self._check_written_text(value)
        elif name in _MESSAGE_VALUES:
            self._check_message_files()

    def _check_written_text(self, value: str | list[str]) -> None:
        """Raise HeldBack if the text comes from a private file, directly or as a copy."""
        lines = value.splitlines() if isinstance(value, str) else value
        # Lines that the agent wrote in this very call are no secret, wherever they go.
        from_disk = "\n".join(self._lines_not_in_the_call(lines))
        if not from_disk:
            return
        self.check_file_text(self._subject.place, from_disk)
        for read in reads_of(self._call):
            if read.command is self._subject.event.command and self._is_private_input(read.path):
                raise HeldBack(f"what was taken from {self._shown(read.path)}")

    def _lines_not_in_the_call(self, lines: list[str]) -> Iterator[str]:
        """Yield the lines that the tool's input doesn't hold."""
        input_text = _joined_texts(getattr(self._call.data, "tool_input", {}))
        input_lines = set(input_text.splitlines())
        is_shell = self._call.shell_text is not None
        for line in lines:
            if line in input_lines:
                continue
            # A shell command, such as `echo`, holds what it writes as a part of a line.
            if is_shell and line in input_text:
                continue
            yield line

    def _check_message_files(self) -> None:
        """Raise HeldBack if the command takes its message from a file that may hold a secret."""
        command = self._subject.command
        if command is None:
            return
        folder = command.cwd or self._call.session.cwd
        for name in message_files(command):
            path = real_path(from_folder(folder, name))
            if self._is_private_input(path) or self._private.holds_a_secret(
                [files.read_text(path) or ""]
            ):
                raise HeldBack(f"the text of {self._shown(path)}")

    def _is_private_input(self, path: str) -> bool:
        """Whether a file that the agent gave to a command is private."""
        if not os.path.isfile(path) or os.path.basename(path) == "COMMIT_EDITMSG":
            return False
        # Agents keep drafts in temporary folders, so lying outside the project is not enough.
        if self._call.relative(path) is None:
            return self._private.is_for_secrets(path, tracked=False)
        return self._private.is_private(path)

    def _without_secrets(self, name: str, value: Any) -> Any:
        """Return the value with each part that may not be seen masked or removed."""
        if name == "data.toolResponse":
            return self._without_redacted(self._without_file_text(value))
        if name in ("data.toolCalls", "data.error"):
            return self._without_redacted(value)
        if name == "git.addedLines":
            return self._without_private_changes(value)
        if root_of(name) == "git":
            return _map_texts(_mask_url_credentials, value)
        if root_of(name) in ("call", "command", "data", "path"):
            return self._without_script_secrets(value)
        return value

    def _without_file_text(self, response: Any) -> Any:
        """Blank the fields of a tool's result that hold the text of a private file."""
        if not isinstance(response, dict):
            return response
        fields = [key for key in response if re.search(_FILE_TEXT_FIELD, key)]
        text = _joined_texts([response[key] for key in fields])
        for event in self._call.events:
            if not isinstance(event.data, FileWrite) or not event.path:
                continue
            if self._private.holds_back(event.path, text):
                self._left_out = f"the text of {self._shown(event.path)}"
                return response | dict.fromkeys(fields)
        return response

    def _without_redacted(self, result: Any) -> Any:
        """Mask in a tool's result what any `redact` policy would."""
        masked = redacted_by(self._rules.policies, result, self._call)
        if masked != result:
            self._left_out = "what another policy redacts"
        return masked

    def _without_private_changes(self, added_lines: list[str]) -> list[str]:
        """Drop from `git.addedLines`, where each is "file: text", the files that may be private."""
        repo = self._subject.repo
        if repo is None:
            return added_lines
        lines_by_file: dict[str, list[str]] = {}
        for line in added_lines:
            name, _, _ = line.partition(": ")
            lines_by_file.setdefault(name, []).append(line)
        listing = repo.ask("ls-tree", "-rz", "--name-only", "HEAD") or ""
        committed = set(listing.split("\0"))

        visible = []
        for name, lines in lines_by_file.items():
            path = join(repo.root, name)
            if self._is_private_change(path, lines, tracked=name in committed):
                self._left_out = f"the changes to {name}"
            else:
                visible += lines
        return visible

    def _is_private_change(self, path: str, added_lines: list[str], tracked: bool) -> bool:
        if self._call.relative(path) is None or not os.path.lexists(path):
            return True
        if self._private.is_for_secrets(path, tracked):
            return True
        return self._private.holds_a_secret(line.partition(": ")[2] for line in added_lines)

    def _without_script_secrets(self, value: Any) -> Any:
        """Mask what the shell analysis took from the scripts that the command runs."""
        secrets = self._private.script_secrets
        if not secrets:
            return value

        def mask(text: str) -> str:
            for secret in secrets:
                text = text.replace(secret, MASK)
            return text

        masked = _map_texts(mask, value)
        if masked != value:
            self._left_out = "the secrets in a script that this command runs"
        return masked

    def _shown(self, path: str) -> str:
        """Return a path as the user should read it: from the project's root, if it is inside."""
        return self._call.relative(path) or path


def _value_name(path: str) -> str:
    """Return `data.toolInput` for `data.toolInput.command`."""
    return ".".join(path.split(".")[:2])


def _joined_texts(value: Any) -> str:
    """Join the strings at any depth of a value, one a line."""
    return "\n".join(texts_in(value))


def _mask_url_credentials(text: str) -> str:
    """Mask a URL's password or token. A branch's remote may be such a URL."""
    return re.sub(r"://[^\s/]{1,2000}@", f"://{MASK}@", text)


def _map_texts(function: Callable[[str], str], value: Any) -> Any:
    """Copy a value, with `function` applied to the strings at any depth of it."""
    if isinstance(value, str):
        return function(value)
    if isinstance(value, list):
        return [_map_texts(function, item) for item in value]
    if isinstance(value, dict):
        return {key: _map_texts(function, item) for key, item in value.items()}
    if isinstance(value, msgspec.Struct):
        fields = _map_texts(function, msgspec.structs.asdict(value))
        return msgspec.structs.replace(value, **fields)
    return value
