"""The values that an untrusted policy gets: all but those that could show it a secret.

A test is as telling as a quotation, so both go through here.
"""

import os
import re
from collections.abc import Callable, Iterator
from typing import Any

import msgspec

from cpo_plugin.engine.private_files import PrivateFiles, holds_a_secret
from cpo_plugin.events.actions import CONTENT_VALUES, FileWrite
from cpo_plugin.events.call import Call
from cpo_plugin.events.fields import attributes, child
from cpo_plugin.policy.effects import mask_result
from cpo_plugin.policy.model import Rulebook
from cpo_plugin.policy.operators import leaves, listed
from cpo_plugin.policy.values import Subject
from cpo_plugin.shell.model import Access
from cpo_plugin.system import files
from cpo_plugin.system.text import MASK, literal_secrets_in, token_pattern

RUN_TRUST = "Its file is not trusted: review it, then run `cpo trust`."

_MAX_SCRIPT_BYTES = 2**20
_MESSAGE_FILE_FLAGS = ("-F", "--file", "--body-file", "--notes-file")
# Programs whose file the shell analysis follows, so that its words turn up among the commands.
_SCRIPT_RUNNER = r"source|\.|\w*sh|python[\d.]*|node|ruby|perl"
# Fields of a tool's result that carry a file's text to hooks, though Claude doesn't get them.
_FILE_TEXT_FIELD = r"(?i)original|updated|patch|diff"
# The event's and the command's values that an untrusted policy may not get as they are.
_SENSITIVE_VALUES = (
    *CONTENT_VALUES,
    "data.content",
    "data.toolResponse",
    "data.toolCalls",
    "command.message",
    "command.subject",
)


class HeldBack(Exception):
    """A policy asked for something that it may not see. The message names that."""

    def __init__(self, what: str, way_out: str = RUN_TRUST) -> None:
        super().__init__(what)
        self.way_out = way_out


class UntrustedView:
    """`get` raises HeldBack, or gives a value. If a part of it is missing, `left_out` names it."""

    def __init__(self, subject: Subject, rules: Rulebook, private: PrivateFiles) -> None:
        self._subject, self._call = subject, subject.call
        self._rules, self._private = rules, private
        self.left_out = ""

    def get(self, path: str) -> Any:
        if path == "data":
            fields = attributes(type(self._subject.event.data))
            return {name: self.get(f"data.{name}") for name in fields}
        parts = path.split(".")
        head = ".".join(parts[:2])
        value = self._subject.get(head)
        screened = self._screen(head, value) if value else value
        if screened == value:
            return self._subject.get(path)
        for key in parts[2:]:
            screened = child(screened, key)
        return screened

    def _screen(self, name: str, value: Any) -> Any:
        root = name.partition(".")[0]
        if root == "env":
            raise HeldBack(name)
        if name == "data.content" and self._call.kind.name == "mcp.answer":
            raise HeldBack("your answer to an MCP server")
        if name in CONTENT_VALUES:
            self._check_contents(value)
        elif name in ("command.message", "command.subject"):
            self._check_message()
        elif name == "data.toolResponse":
            return self._without_redacted(self._without_file_text(value))
        elif name == "data.toolCalls":
            return self._without_redacted(value)
        elif name == "git.addedLines":
            return self._public_added_lines(value)
        elif root == "git":
            return _replace_texts(value, _without_credentials)
        if root in ("command", "data", "path"):
            return self._without_secrets_of_scripts(value)
        return value

    def _check_contents(self, value: str | list[str]) -> None:
        """Lines that Claude wrote in this very call are no secret to it, wherever they go."""
        lines = value.splitlines() if isinstance(value, str) else value
        foreign = "\n".join(self._not_in_the_call(lines))
        path = self._subject.place
        if self._private.keeps_back(path, foreign):
            raise HeldBack(f"the text of {self._shown(path)}")
        # A copy is as private as its original.
        for access in _reads(self._call) if foreign else ():
            if access.command is self._subject.event.command and self._is_secret(access.path):
                raise HeldBack(f"what was taken from {self._shown(access.path)}")

    def _not_in_the_call(self, lines: list[str]) -> Iterator[str]:
        given = leaves(getattr(self._call.data, "tool_input", {}))
        own = "\n".join(text for text in given if isinstance(text, str))
        whole_lines = set(own.splitlines())
        for line in lines:
            is_own = line in whole_lines or (self._call.shell_text is not None and line in own)
            if not is_own:
                yield line

    def _check_message(self) -> None:
        command = self._subject.command
        if command is None:
            return
        for flag in _MESSAGE_FILE_FLAGS:
            for name in command.values.get(flag, []):
                folder = command.cwd or self._call.session.cwd
                path = os.path.realpath(files.from_folder(folder, name))
                if self._is_secret(path) or holds_a_secret([files.read_text(path) or ""]):
                    raise HeldBack(f"the text of {self._shown(path)}")

    def _is_secret(self, path: str) -> bool:
        """For a file that Claude chose to use, which may well lie in a temp folder."""
        if not os.path.isfile(path) or os.path.basename(path) == "COMMIT_EDITMSG":
            return False
        if self._call.relative(path) is None:
            return self._private.is_for_secrets(path, tracked=False)
        return self._private.is_private(path)

    def _without_file_text(self, response: Any) -> Any:
        if not isinstance(response, dict):
            return response
        fields = [key for key in response if re.search(_FILE_TEXT_FIELD, key)]
        texts = (leaf for key in fields for leaf in leaves(response[key]) if isinstance(leaf, str))
        text = "\n".join(texts)
        for event in self._call.events:
            written = event.path if isinstance(event.data, FileWrite) else None
            if written and self._private.keeps_back(written, text):
                self.left_out = f"the text of {self._shown(written)}"
                return response | dict.fromkeys(fields)
        return response

    def _without_redacted(self, result: Any) -> Any:
        masked = result
        for policy in self._rules.policies:
            for pattern in listed(policy.then.get("redact")):
                regex = token_pattern() if pattern is True else re.compile(pattern)
                masked = mask_result(masked, regex)
        if masked != result:
            self.left_out = "what another policy redacts"
        return masked

    def _public_added_lines(self, lines: list[str]) -> list[str]:
        repo = self._subject.repo
        if repo is None:
            return lines
        by_file: dict[str, list[str]] = {}
        for line in lines:
            by_file.setdefault(line.partition(": ")[0], []).append(line)
        committed = set((repo.ask("ls-tree", "-rz", "--name-only", "HEAD") or "").split("\0"))
        kept = []
        for name, own in by_file.items():
            path = os.path.join(repo.root, name)
            if (
                self._call.relative(path) is None
                or not os.path.lexists(path)
                or self._private.is_for_secrets(path, tracked=name in committed)
                or holds_a_secret(line.partition(": ")[2] for line in own)
            ):
                self.left_out = f"the changes to {name}"
            else:
                kept += own
        return kept

    def _without_secrets_of_scripts(self, value: Any) -> Any:
        """After `source local.sh`, the commands hold what that file assigns."""
        secrets = secrets_of_scripts(self._call, self._private)
        if not secrets:
            return value

        def masked(text: str) -> str:
            for secret in secrets:
                text = text.replace(secret, MASK)
            return text

        screened = _replace_texts(value, masked)
        if screened != value:
            self.left_out = "the secrets in a script that this command runs"
        return screened

    def _shown(self, path: str) -> str:
        return self._call.relative(path) or path


def may_be_kept_back(path: str) -> bool:
    """Whether a `data.*` or `command.*` value may be masked or withheld, scripts aside."""
    return ".".join(path.split(".")[:2]) in _SENSITIVE_VALUES


def secrets_of_scripts(call: Call, private: PrivateFiles) -> list[str]:
    """The secrets in the scripts that a call runs, longest first. They are looked for once."""
    if private.secrets_of_scripts is None:
        found = {secret for path in _scripts(call) for secret in _secrets_in(path, private)}
        typed = call.shell_text or ""
        unseen = [secret for secret in found if secret not in typed]
        private.secrets_of_scripts = sorted(unseen, key=len, reverse=True)
    return private.secrets_of_scripts


def _secrets_in(script: str, private: PrivateFiles) -> set[str]:
    try:
        text = files.read_text(script, _MAX_SCRIPT_BYTES) or ""
    except (files.TooLarge, OSError):
        return set()  # The analysis could not read it either.
    if "\0" in text:
        return set()
    secrets = literal_secrets_in(text)
    assigned = set(re.findall(r"""\w=["']?([^\s"'$/]{8,})""", text))
    if assigned - secrets and private.is_private(script):
        secrets |= assigned
    return secrets


def _scripts(call: Call) -> set[str]:
    if call.script is None:
        return set()
    paths = {read.path for read in _reads(call) if re.fullmatch(_SCRIPT_RUNNER, read.via)}
    for command in call.script.commands:
        if "/" in command.invoked and command.cwd:
            paths.add(os.path.realpath(os.path.join(command.cwd, command.invoked)))
    return paths


def _reads(call: Call) -> list[Access]:
    effects = call.script.effects if call.script else ()
    return [each for each in effects if isinstance(each, Access) and each.operation is None]


def _without_credentials(text: str) -> str:
    """A branch's remote may be a URL with a password or a token in it."""
    return re.sub(r"://[^\s/]{1,2000}@", f"://{MASK}@", text)


def _replace_texts(value: Any, replace: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return replace(value)
    if isinstance(value, list):
        return [_replace_texts(item, replace) for item in value]
    if isinstance(value, dict):
        return {key: _replace_texts(item, replace) for key, item in value.items()}
    if isinstance(value, msgspec.Struct):
        fields = _replace_texts(msgspec.structs.asdict(value), replace)
        return msgspec.structs.replace(value, **fields)
    return value
