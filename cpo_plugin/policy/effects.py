"""The effects of `then`, in the order in which they apply. To add one, decorate a function here."""

import re
import shlex
from collections.abc import Callable
from typing import Any, Literal, Protocol

from msgspec import Struct

from cpo_plugin.policy.operators import leaves, listed
from cpo_plugin.policy.templates import fill, fill_argv, fill_value, placeholders, render
from cpo_plugin.system.errors import CpoError
from cpo_plugin.system.process import Ran
from cpo_plugin.system.text import MASK, token_pattern

VERDICTS = ("deny", "ask", "allow")


class Firing(Protocol):
    """What the engine lets an effect do."""

    @property
    def tool_input(self) -> dict[str, Any]: ...
    @property
    def tool_result(self) -> Any: ...
    def get(self, path: str) -> Any: ...
    def text(self, template: str) -> str: ...
    def emit(self, effect: str, text: str = "", detail: Any = None) -> None: ...
    def write(self, operation: str, key: str, value: Any = None) -> None: ...
    def start(self, spec: dict[str, Any]) -> Ran | None: ...
    def is_shell_text(self, path: str) -> bool: ...
    def in_place_of_command(self, text: str) -> str: ...


Apply = Callable[[Firing, Any], None]


def _texts(value: Any) -> list[str]:
    return [leaf for leaf in leaves(value) if isinstance(leaf, str)]


class Effect(Struct):
    """`apply`'s docstring is the description."""

    apply: Apply
    takes: Any
    # Whether only the events that list it can carry it.
    needs_hook: bool = False
    # Whether it can loosen or redirect, and so needs `cpo trust` in a project.
    needs_trust: bool = False
    templates: Callable[[Any], list[str]] = _texts
    regexes: Callable[[Any], list[str]] = lambda _: []


EFFECTS: dict[str, Effect] = {}


def effect(name: str, takes: Any, **traits: Any) -> Callable[[Apply], Apply]:
    def declare(apply: Apply) -> Apply:
        EFFECTS[name] = Effect(apply, takes, **traits)
        return apply

    return declare


class Run(Struct, rename="camel", forbid_unknown_fields=True):
    run: list[str]
    stdin: str | None = None
    cwd: str | None = None
    timeout: float | None = None
    wait: bool = True
    on_failure: Literal["steer", "message"] | None = None


@effect("run", list[str] | Run, needs_trust=True)
def run(firing: Firing, spec: Any) -> None:
    """Start a program: an argv, or a table of `run`, `stdin`, `cwd`, `timeout` and `wait`. A status
    other than 0 is a failure of the policy, unless `onFailure` is `steer` or `message`, which only
    tell Claude or the user. With `wait = false` it is left to itself."""
    table = spec if isinstance(spec, dict) else {"run": spec}
    ran = firing.start(table)
    line = " ".join(fill_argv(table["run"], firing.get))
    if ran and not ran.ok:
        failure = f"`{line}` exited with status {ran.code}\n{ran.output}".strip()
        if "onFailure" not in table:
            raise CpoError(failure)
        firing.emit(table["onFailure"], failure)
    firing.emit("run", line)


@effect("set", dict[str, Any])
def set_state(firing: Firing, values: Any) -> None:
    """Write state, which lasts for the session and is private to the bundle."""
    for key, value in values.items():
        firing.write("set", key, fill_value(value, firing.get))


@effect("add", dict[str, int | float | str])
def add_to_state(firing: Firing, amounts: Any) -> None:
    """Add a number to a counter in the state, or a text to a list that holds each text once."""
    for key, amount in amounts.items():
        firing.write("add", key, fill_value(amount, firing.get))


@effect("remove", dict[str, str])
def remove_from_state(firing: Firing, texts: Any) -> None:
    """Take a text out of a list in the state."""
    for key, text in texts.items():
        firing.write("remove", key, fill_value(text, firing.get))


@effect("unset", str | list[str] | dict[str, bool])
def unset_state(firing: Firing, keys: Any) -> None:
    """Forget a key of the state, or a list of them."""
    for key in [k for k in keys if keys[k]] if isinstance(keys, dict) else listed(keys):
        firing.write("unset", key)


@effect("deny", str, needs_hook=True)
def deny(firing: Firing, reason: Any) -> None:
    """Refuse, with a reason that tells Claude what to do instead."""
    firing.emit("deny", firing.text(reason))


@effect("ask", str, needs_hook=True)
def ask(firing: Firing, question: Any) -> None:
    """Put the question to the user."""
    firing.emit("ask", firing.text(question))


@effect("allow", str | bool, needs_hook=True, needs_trust=True)
def allow(firing: Firing, reason: Any) -> None:
    """Skip the permission prompt: `true` or a reason. For a shell call, only if every command in
    it is allowed."""
    if reason:
        firing.emit("allow", "" if reason is True else firing.text(reason))


@effect("steer", str, needs_hook=True)
def steer(firing: Firing, text: Any) -> None:
    """Add context for Claude."""
    firing.emit("steer", firing.text(text))


@effect("message", str, needs_hook=True)
def message(firing: Firing, text: Any) -> None:
    """Show the user a line."""
    firing.emit("message", firing.text(text))


@effect("notify", str)
def notify(firing: Firing, text: Any) -> None:
    """Send a desktop and a terminal notification, without waiting. Not sent on a stop that
    another policy refuses."""
    firing.emit("notify", firing.text(text))


@effect("log", str | bool)
def log(firing: Firing, text: Any) -> None:
    """Add a record to the audit log: `true` or a text."""
    if text:
        firing.emit("log", "" if text is True else firing.text(text))


@effect(
    "redact",
    bool | str | list[str],
    needs_hook=True,
    needs_trust=True,
    templates=lambda _: [],
    regexes=_texts,
)
def redact(firing: Firing, patterns: Any) -> None:
    """Mask text in a tool's result: a regex, a list of them, or `true` for well-known tokens."""
    masked = firing.tool_result
    for regex in (
        [token_pattern()] if patterns is True else map(re.compile, listed(patterns or None))
    ):
        masked = mask_result(masked, regex)
    if masked != firing.tool_result:
        firing.emit("redact", "", masked)


# The host drops a result whose shape has changed, and shows the original. These keys are shape.
_SHAPE_KEYS = frozenset(
    {"type", "mode", "status", "mimeType", "media_type", "cell_type", "edit_mode", "operation"}
)


def mask_result(result: Any, regex: re.Pattern[str]) -> Any:
    if isinstance(result, str):
        return regex.sub(lambda match: MASK if match[0] else "", result)
    if isinstance(result, list):
        return [mask_result(item, regex) for item in result]
    if isinstance(result, dict):
        return {
            key: item if key in _SHAPE_KEYS and _is_tag(item) else mask_result(item, regex)
            for key, item in result.items()
        }
    return result


def _is_tag(value: Any) -> bool:
    return isinstance(value, str) and re.fullmatch(r"[a-z_/+-]{1,24}", value) is not None


def _substitutions(fields: Any) -> list[dict[str, str]]:
    return [new for new in fields.values() if isinstance(new, dict)]


@effect(
    "rewrite",
    dict[str, str | bool | int | float | list[Any] | dict[Literal["matches", "with"], str]],
    needs_hook=True,
    needs_trust=True,
    templates=lambda fields: _texts(
        [v.get("with") if isinstance(v, dict) else v for v in fields.values()]
    ),
    regexes=lambda fields: [new.get("matches", "") for new in _substitutions(fields)],
)
def rewrite(firing: Firing, fields: Any) -> None:
    """Change fields of the tool's input, which is then judged again. A field takes a new value, or
    `{ matches = 'regex', with = 'text' }`, where `\\1` is a group."""

    def show(field: str, path: str) -> str:
        value = firing.get(path)
        if field != "command" or firing.is_shell_text(path):
            return render(value)
        return shlex.join(map(render, listed(value)))

    def new_value(field: str, new: Any) -> Any:
        if isinstance(new, dict):
            text = fill(new.get("with", ""), lambda path: show(field, path).replace("\\", r"\\"))
            old = firing.tool_input.get(field)
            return re.sub(new.get("matches", ""), text, old) if isinstance(old, str) else None
        if field == "command" and isinstance(new, str):
            text = fill(new, lambda path: show(field, path))
            paths = (path for path in placeholders(new) if path != "command.text")
            is_whole = any(firing.is_shell_text(p) and not p.startswith("options.") for p in paths)
            return text if is_whole else firing.in_place_of_command(text)
        return fill_value(new, firing.get)

    changes = {k: value for k, new in fields.items() if (value := new_value(k, new)) is not None}
    firing.emit("rewrite", render(changes), changes)


def _in_full(firing: Firing, template: str, escape: Callable[[str], str] = str) -> str:
    """Unlike a reason, a part of the prompt has no limit on its length."""
    return fill(template, lambda path: escape(render(firing.get(path))))


@effect("append", str, needs_hook=True, needs_trust=True)
def append(firing: Firing, text: Any) -> None:
    """Add a paragraph to the system prompt, a tool's description or a skill's text."""
    firing.emit("append", _in_full(firing, text))


class Substitution(Struct, forbid_unknown_fields=True, rename={"text": "with"}):
    matches: str
    text: str


@effect(
    "replace",
    str | Substitution,
    needs_hook=True,
    needs_trust=True,
    templates=lambda new: [new["with"] if isinstance(new, dict) else new],
    regexes=lambda new: [new["matches"]] if isinstance(new, dict) else [],
)
def replace(firing: Firing, new: Any) -> None:
    """Put a text in the place of the system prompt, a section of it, a tool's description or a
    skill's text; `""` drops it. `{ matches = 'regex', with = 'text' }` changes only the matches,
    and `\\1` is a group."""
    if isinstance(new, str):
        return firing.emit("replace", _in_full(firing, new))
    text = _in_full(firing, new["with"], lambda value: value.replace("\\", r"\\"))
    re.sub(new["matches"], text, "")  # a bad group fails here, where the policy can be named
    return firing.emit("replace", text, new["matches"])
