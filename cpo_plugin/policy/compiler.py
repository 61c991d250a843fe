"""One [[policy]] table, checked and turned into a Policy."""

import os
import re
from fnmatch import fnmatchcase
from typing import Any

from cpo_plugin.events import KINDS
from cpo_plugin.policy.conditions import ConditionReader, check_regex, group, reference
from cpo_plugin.policy.document import Document, Invalid, Key, convert, unknown
from cpo_plugin.policy.effects import EFFECTS, VERDICTS
from cpo_plugin.policy.globs import compile_glob
from cpo_plugin.policy.model import Condition, Glob, Policy, Test
from cpo_plugin.policy.operators import command_words, leaves, listed
from cpo_plugin.policy.shapes import Vocabulary
from cpo_plugin.policy.syntax import MAX_TIMEOUT, Let, PolicyEntry, Seconds
from cpo_plugin.policy.templates import placeholders
from cpo_plugin.system.files import within

DEFAULT_TIMEOUT = 5.0
DEFAULT_RUN_TIMEOUT = 60.0


class PolicyCompiler:
    """Faults go to the document. A Policy from a document with errors must not be used."""

    def __init__(
        self, document: Document, bundle: str, options: dict[str, Any], project: str
    ) -> None:
        self.document, self.bundle, self.options, self.project = document, bundle, options, project

    def compile(self, index: int, table: dict[str, Any]) -> Policy | None:
        key: Key = ("policy", index)
        filled = {}
        for name, value in table.items():
            with self.document.at((*key, name)):
                filled[name] = value if name in ("when", "examples") else self.with_options(value)
        entry = self.document.read(key, table | filled, PolicyEntry)
        if entry is None:
            return None
        self._check_lists(key, table)
        then = self._effects((*key, "then"), entry.then)
        events = self._events(key, entry, then)
        if not events:
            return None
        lets = self._lets((*key, "let"), entry.let)
        vocabulary = Vocabulary(events, self.options, lets)
        self._check_lets((*key, "let"), lets, vocabulary)
        when = group(
            "all", ConditionReader(self.document, vocabulary).table((*key, "when"), entry.when)
        )
        for name, value in then.items():
            with self.document.at((*key, "then", name)):
                for text in EFFECTS[name].templates(value):
                    self._check_template((*key, "then", name), text, vocabulary)
        reads = list(vocabulary.mentioned)
        roots = {path.partition(".")[0] for path in reads}
        # `allow` with paths = ["*.md"] must not open up every Markdown file on the machine.
        beyond = "allow" not in then or "scope" in table
        run_timeout = entry.timeout or DEFAULT_RUN_TIMEOUT
        run_limits = [let.timeout or run_timeout for let in lets.values() if let.run]
        if "run" in then:
            run_limits.append(
                (isinstance(then["run"], dict) and then["run"].get("timeout")) or run_timeout
            )
        return Policy(
            id=f"{self.bundle}/{entry.id}",
            bundle=self.bundle,
            layer=self.document.source.layer,
            file=self.document.source.path,
            index=index,
            description=entry.description,
            events=events,
            paths=None
            if entry.paths is None
            else self._globs((*key, "paths"), entry.paths, beyond),
            exclude=self._globs((*key, "exclude"), entry.exclude, True),
            scope=entry.scope,
            agents=None if entry.agents is None else listed(entry.agents),
            priority=entry.priority,
            lets={name: entry.let[name] for name in lets},
            when=when,
            then=then,
            stop_on_first=entry.stop_on_first,
            timeout=entry.timeout or min(MAX_TIMEOUT, DEFAULT_TIMEOUT + sum(run_limits)),
            run_timeout=run_timeout,
            on_error=entry.on_error,
            max_blocks=entry.max_blocks,
            once=entry.once,
            reads=reads,
            per_command="command" in roots or entry.scope != "any",
            needs_command=_needs_command(when),
            programs=_required_programs(when),
            sees_applied="file.written" in events
            or ("file.write" in events and _may_be_applied(when, then)),
            powers=self._powers(then, lets, roots),
        )

    def _check_lists(self, key: Key, table: dict[str, Any]) -> None:
        for name in ("paths", "agents"):
            with self.document.at((*key, name)):
                if table.get(name) == []:
                    raise Invalid(
                        f'"{name}" is empty, so the policy can never fire. Fill it or remove it.'
                    )

    def with_options(self, value: Any) -> Any:
        path = reference(value)
        if path and path.startswith("options."):
            name = path.removeprefix("options.")
            if name not in self.options:
                raise unknown("value", path, (f"options.{option}" for option in self.options))
            return self.options[name]
        if isinstance(value, dict):
            return {name: self.with_options(item) for name, item in value.items()}
        if isinstance(value, list):
            filled = ((item, self.with_options(item)) for item in value)
            return [
                part for item, new in filled for part in (listed(new) if reference(item) else [new])
            ]
        return value

    def _effects(self, key: Key, table: dict[str, Any]) -> dict[str, Any]:
        valid = {}
        for name, value in table.items():
            with self.document.at((*key, name)):
                if name not in EFFECTS:
                    raise unknown("effect", name, EFFECTS)
                convert(value, EFFECTS[name].takes, name)
                if value is False or value in ([], {}) or (value == "" and name != "replace"):
                    raise Invalid(
                        f'"{name}" is empty, so it would do nothing. Fill it or remove it.'
                    )
                if name == "run" and isinstance(value, dict):
                    convert(value.get("timeout"), Seconds | None, "timeout")
                for pattern in EFFECTS[name].regexes(value):
                    check_regex(self.document, (*key, name), pattern)
                valid[name] = value
        with self.document.at(key):
            if not table:
                raise Invalid('"then" is empty. Give it an effect, such as then.deny = "reason".')
            if len(verdicts := [name for name in VERDICTS if name in table]) > 1:
                raise Invalid(
                    f"a policy has one verdict, not {' and '.join(verdicts)}. Split it in two."
                )
        return {name: valid[name] for name in EFFECTS if name in valid}

    def _events(self, key: Key, entry: PolicyEntry, then: dict[str, Any]) -> list[str]:
        """A named event must suit the policy. A glob stands for those of its events that do."""
        events: list[str] = []
        for pattern in listed(entry.on) or [""]:
            with self.document.at((*key, "on")):
                names = [name for name in KINDS if fnmatchcase(name, pattern)]
                if not names:
                    by_hook = [
                        kind.name for kind in KINDS.values() if pattern and kind.hook == pattern
                    ]
                    if by_hook:
                        raise Invalid(
                            f'unknown event "{pattern}". Did you mean "{by_hook[0]}"?', pattern
                        )
                    raise unknown("event", pattern, KINDS)
                objections = {name: _objection(name, entry, then) for name in names}
                events += [name for name in names if not objections[name]]
                if all(objections.values()):
                    place, message = objections[names[0]] or ((), "")
                    with self.document.at((*key, *place)):
                        raise Invalid(message)
                    events += names
        return list(dict.fromkeys(events))

    def _lets(self, key: Key, tables: dict[str, Any]) -> dict[str, Let]:
        lets = {}
        for name, table in tables.items():
            lets[name] = Let()
            with self.document.at((*key, name)):
                let = self.document.read(
                    (*key, name), convert(table, dict[str, Any], f"let.{name}"), Let
                )
                forms = [{"run"}, {"file"}, {"first"}, {"which"}]
                forms += [{"from", how} for how in ("capture", "count", "keep", "drop")]
                extras = {"stdin", "cwd", "timeout", "check"} if "run" in table else set()
                if set(table) - extras not in forms or table.get("run") == []:
                    raise Invalid(
                        f"let.{name} needs run = [argv], or file, or from with capture or count,"
                        " keep or drop; or first, or which."
                    )
                if let and any(c.matches and not c.file for c in let.first or ()):
                    raise Invalid(f'in let.{name}, "matches" needs a "file" to look in.')
                lets[name] = let or Let()
        return lets

    def _check_lets(self, key: Key, lets: dict[str, Let], vocabulary: Vocabulary) -> None:
        needs: dict[str, set[str]] = {}
        for name, let in lets.items():
            with self.document.at((*key, name)):
                choices = let.first or []
                written = [let.run, let.stdin, let.cwd, let.file, let.which]
                written += [choice.value for choice in choices]
                texts = [t for t in leaves(written) if isinstance(t, str)]
                paths = [path for text in texts for path in placeholders(text)] + listed(let.source)
                needs[name] = {path.split(".")[1] for path in paths if path.startswith("let.")}
                if name in _reachable(needs, name):
                    lets[name] = Let()
                    raise Invalid(f"let.{name} depends on itself. Break the circle.")
                for path in paths:
                    vocabulary.mention(path)
                regexes = [let.capture, let.count, let.keep, let.drop]
                for pattern in filter(None, leaves(regexes + [c.matches for c in choices])):
                    check_regex(self.document, (*key, name), pattern)

    def _check_template(self, key: Key, text: str, vocabulary: Vocabulary) -> None:
        for path in placeholders(text):
            vocabulary.mention(path)
        for word in re.findall(r"(?<![${])\{(\w+)\}", text):
            if owners := [
                root
                for root, shape in vocabulary.roots.items()
                if word in shape.fields and word not in ("command", "path")
            ]:
                self.document.warn(
                    key,
                    f'"{{{word}}}" stays as it is. Did you mean "{{{owners[0]}.{word}}}"?',
                    word,
                )

    def _globs(self, key: Key, patterns: str | list[str], beyond_project: bool) -> list[Glob]:
        globs: list[Glob] = []
        for pattern in listed(patterns):
            with self.document.at(key):
                try:
                    globs += compile_glob(pattern, self.project, beyond_project)
                except (ValueError, re.error) as error:
                    raise Invalid(
                        f'invalid glob "{pattern}": {error}. Write it as in a .gitignore.', pattern
                    ) from None
        with self.document.at(key):
            if globs and not any(glob.include for glob in globs):
                raise Invalid(
                    'every glob here begins with "!", so none can match. Put "**" first, or use'
                    " exclude."
                )
        return globs

    def _powers(self, then: dict[str, Any], lets: dict[str, Let], roots: set[str]) -> list[str]:
        powers = [f"uses {name}" for name in then if EFFECTS[name].needs_trust]
        if any(let.run for let in lets.values()):
            powers.append("uses run")
        if "env" in roots:
            powers.append("reads env")
        for file in (let.file for let in lets.values() if let.file):
            if not self._stays_inside(file):
                powers.append("may read a file outside the project")
        return list(dict.fromkeys(powers))

    def _stays_inside(self, file: str) -> bool:
        """`tests/test_{path.stem}.py` does. The engine checks again once it is filled in."""
        fixed = file.partition("{")[0] if placeholders(file) else file
        path = os.path.realpath(
            os.path.join(self.project, os.path.expanduser(fixed.replace("\0", "")))
        )
        return bool(fixed) and within(path, self.project)


def _objection(event: str, entry: PolicyEntry, then: dict[str, Any]) -> tuple[Key, str] | None:
    kind = KINDS[event]
    if kind.unregistered:
        return (
            "on",
        ), f"{event} never fires: CPO stays out of it, since {kind.unregistered}. Remove it."
    for name in ("paths", "exclude"):
        if getattr(entry, name) and not kind.path_field:
            return (
                name,
            ), f'{event} has no path for "{name}" to match. Did you mean on = "file.write"?'
    if event == "workspace.file" and entry.on == event and entry.paths is None:
        return ("on",), 'workspace.file fires only for the files in "paths". Name them.'
    for name in then:
        if EFFECTS[name].needs_hook and name not in kind.carries:
            carriers = [other.name for other in KINDS.values() if name in other.carries]
            instead = (
                "deny"
                if name == "ask" and "deny" in kind.carries
                else "message"
                if name == "steer"
                else None
            )
            if kind.gate == "text":
                instead = {"deny": "replace", "rewrite": "replace", "steer": "append"}.get(name)
            hint = f'Did you mean "{instead}"? ' if instead in kind.carries else ""
            return (
                "then",
                name,
            ), f'{event} can\'t carry "{name}". {hint}It works on: {", ".join(carriers)}.'
    return None


def _reachable(needs: dict[str, set[str]], start: str) -> set[str]:
    seen: set[str] = set()
    waiting = list(needs[start])
    while waiting:
        if (name := waiting.pop()) not in seen:
            seen.add(name)
            waiting += needs.get(name, ())
    return seen


def _needs_command(condition: Condition) -> bool:
    if isinstance(condition, Test):
        return condition.path.partition(".")[0] == "command"
    parts = [_needs_command(member) for member in condition.members]
    return any(parts) if condition.mode == "all" else all(parts)


def _required_programs(condition: Condition) -> list[str] | None:
    if isinstance(condition, Test):
        names_it = (condition.path, condition.operator) in (
            ("command", "is"),
            ("command.program", "eq"),
            ("command.program", "in"),
        )
        if not names_it or condition.operand_path:
            return None
        programs = [word for form in listed(condition.operand) for word in command_words(form)[:1]]
        return None if any("*" in program for program in programs) else programs
    parts = [_required_programs(member) for member in condition.members]
    known = [part for part in parts if part is not None]
    if condition.mode == "all" and known:
        return known[0]
    if condition.mode == "any" and len(known) == len(parts):
        return [program for part in known for program in part]
    return None


def _may_be_applied(condition: Condition, then: dict[str, Any]) -> bool:
    """False if it needs `applied = false`, or all its effects come too late afterwards."""
    if set(then) <= {"allow", "rewrite"}:
        return False
    if isinstance(condition, Test):
        return (condition.path, condition.operator, condition.operand) != (
            "data.applied",
            "eq",
            False,
        )
    parts = (_may_be_applied(member, then) for member in condition.members)
    return condition.mode == "not" or (all(parts) if condition.mode == "all" else any(parts))
