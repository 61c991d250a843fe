"""`rewrite`: change a tool's input before the tool runs."""

import re
import shlex
from typing import Any, Literal

from cpo_plugin.events.model import Kind
from cpo_plugin.language.effects.base import Draft, Effect, Firing
from cpo_plugin.language.findings import Finding
from cpo_plugin.language.model import Policy, root_of
from cpo_plugin.language.operators import listed, texts_in
from cpo_plugin.language.templates import fill, fill_value, placeholders, render
from cpo_plugin.shell.model import Command
from cpo_plugin.system.errors import CpoError

# The field of a shell call's input that holds its text.
_COMMAND = "command"
_WHOLE_LINE_VALUES = ("data.command", "data.toolInput.command")

# The input fields of the tools behind each action event. A shell raises most of them too.
_SHELL = "command description timeout timeout_ms run_in_background dangerouslyDisableSandbox"
_EDITS = "old_string new_string replace_all edits"
INPUT_FIELDS = {
    "shell.exec": _SHELL,
    "file.write": f"{_SHELL} {_EDITS} file_path content notebook_path new_source",
    "file.read": f"{_SHELL} file_path offset limit pages path glob output_mode head_limit",
    "net.fetch": f"{_SHELL} url prompt query allowed_domains blocked_domains",
}


class NewInput(Finding, kw_only=True):
    """A `rewrite` that fired."""

    # The new value of each field of the input that it sets.
    fields: dict[str, Any]


class Rewrite(Effect[NewInput]):
    """Change fields of the tool's input, which is then judged again. A field takes a new value, or
    `{ matches = 'regex', with = 'text' }`, where `\\1` is a group."""

    name = "rewrite"
    takes = dict[str, str | bool | int | float | list[Any] | dict[Literal["matches", "with"], str]]
    needs_hook = True
    alternatives = ("replace",)
    needs_trust = True
    changes_input = True
    only_before_call = True
    needs_certainty = True

    def templates(self, value: dict[str, Any]) -> list[str]:
        templates = []
        for new in value.values():
            if isinstance(new, dict):
                templates += texts_in(new.get("with"))
            else:
                templates += texts_in(new)
        return templates

    def regexes(self, value: dict[str, Any]) -> list[str]:
        return [new.get("matches", "") for new in value.values() if isinstance(new, dict)]

    def apply(self, firing: Firing, value: dict[str, Any]) -> None:
        fields = {}
        for field, new in value.items():
            new_value = _new_value(firing, field, new)
            if new_value is not None:
                fields[field] = new_value
        firing.report(NewInput(self.name, render(fields), fields=fields))

    def update_draft(self, finding: NewInput, draft: Draft) -> None:
        fields = finding.fields
        comes_from_shell = finding.event is not None and finding.event.command is not None
        if comes_from_shell and _COMMAND not in fields:
            # A file rule's `content` means nothing to a shell command that writes the file.
            return
        if finding.policy is not None and finding.policy.locked:
            draft.locked_fields.update(fields)
        else:
            fields = {name: new for name, new in fields.items() if name not in draft.locked_fields}
        new_input = draft.tool_input | fields
        draft.input_changed |= new_input != draft.tool_input
        draft.tool_input = new_input

    def without_hook(self, finding: NewInput, kind: Kind) -> Finding | None:
        """Refuse a command that is about to run and can't be changed."""
        if "ask" not in kind.carries:
            return None
        reason = f"This command must be rewritten, which a skill's can't be: {finding.text}"
        return finding.recast("deny", reason)


def _new_value(firing: Firing, field: str, new: Any) -> Any:
    """Return a field's new value, or None to leave it alone."""
    if isinstance(new, dict):
        return _substitute(firing, field, new.get("matches", ""), new.get("with", ""))
    if field == _COMMAND and isinstance(new, str):
        return _new_shell_text(firing, new)
    return fill_value(new, firing.get)


def _substitute(firing: Firing, field: str, regex: str, template: str) -> str | None:
    def escaped(path: str) -> str:
        return _value_as_text(firing, field, path).replace("\\", r"\\")

    replacement = fill(template, escaped)
    old = firing.draft.tool_input.get(field)
    if not isinstance(old, str):
        return None
    return re.sub(regex, replacement, old)


def _new_shell_text(firing: Firing, template: str) -> str:
    text = fill(template, lambda path: _value_as_text(firing, _COMMAND, path))
    for path in placeholders(template):
        is_part = path == "command.text" or path.startswith("options.")
        if not is_part and _is_shell_text(firing.policy, path):
            return text  # it is made from the whole line, so it replaces the whole line
    return _in_place_of_command(firing, text)


def _value_as_text(firing: Firing, field: str, path: str) -> str:
    """Render a value for a field. In a command it is quoted, so that it can't become code."""
    value = firing.get(path)
    if field != _COMMAND or _is_shell_text(firing.policy, path):
        return render(value)
    return shlex.join(render(item) for item in listed(value))


def _is_shell_text(policy: Policy, path: str) -> bool:
    """Whether a value is shell code already, or is a `let` taken from such a value."""
    if path in _WHOLE_LINE_VALUES or path == "command.text" or path.startswith("options."):
        return True
    let = policy.lets.get(path.removeprefix("let."), {})
    return "from" in let and _is_shell_text(policy, let["from"])


def _in_place_of_command(firing: Firing, text: str) -> str:
    """If the policy is about one command, return the line with `text` in that command's place."""
    command = firing.subject.command
    call = firing.subject.call
    is_about_command = any(root_of(path) == "command" for path in firing.policy.reads)
    if not (is_about_command and command and call.script and call.shell_text):
        return text
    line, count = re.subn(_regex_for(command), lambda _: text, call.shell_text)
    if count == 1:
        return line
    if len(call.script.commands) > 1 or call.script.redirects:
        raise CpoError(
            f"it can't rewrite `{command.program}` within this line. Run `{text}` instead"
        )
    return text


def _regex_for(command: Command) -> str:
    """Return a regex that finds the command in its line, with or without quotes on its words."""
    words = [rf"""["']?{re.escape(word)}["']?""" for word in (command.invoked, *command.args)]
    starts_word = r"(?<![^\s;&|(`])"
    ends_word = r"(?![^\s;&|)`<>])"
    return starts_word + r"\s+".join(words) + ends_word
