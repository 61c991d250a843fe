"""One [[policy]] table, checked and turned into a Policy."""

import re
from collections.abc import Iterable
from typing import Any

from cpo_plugin.policy import traits
from cpo_plugin.policy.conditions import read_when
from cpo_plugin.policy.document import Document, Invalid, Key, convert, unknown
from cpo_plugin.policy.effects import EFFECTS, VERDICTS
from cpo_plugin.policy.globs import compile_glob
from cpo_plugin.policy.lets import check_lets, read_lets
from cpo_plugin.policy.model import Glob, Policy
from cpo_plugin.policy.operands import check_regex
from cpo_plugin.policy.operators import listed
from cpo_plugin.policy.options import refuse_bare_name, with_options
from cpo_plugin.policy.shapes import Vocabulary
from cpo_plugin.policy.syntax import MAX_TIMEOUT, Let, PolicyEntry, Seconds
from cpo_plugin.policy.templates import placeholders
from cpo_plugin.policy.triggers import check_against_events, read_on

DEFAULT_TIMEOUT = 5.0
DEFAULT_RUN_TIMEOUT = 60.0


class PolicyCompiler:
    """Faults go to the document. A Policy from a document with errors must not be used."""

    def __init__(
        self, document: Document, bundle: str, options: dict[str, Any], project: str
    ) -> None:
        self.document, self.bundle, self.options, self.project = document, bundle, options, project

    def compile(self, index: int, table: dict[str, Any]) -> Policy | None:
        document, key = self.document, ("policy", index)
        if (entry := self._entry(key, table)) is None:
            return None
        then = self._effects((*key, "then"), entry.then)
        if not (events := read_on(document, key, entry, then)):
            return None
        lets = read_lets(document, (*key, "let"), entry.let)
        vocabulary = Vocabulary(events, self.options, lets)
        check_lets(document, (*key, "let"), vocabulary)
        when = read_when(document, (*key, "when"), entry.when, vocabulary)
        check_against_events(document, key, entry, events, when)
        self._check_templates((*key, "then"), then, vocabulary)
        roots = {path.partition(".")[0] for path in vocabulary.mentioned}
        # `allow` with paths = ["*.md"] must not open up every Markdown file on the machine.
        paths = self._globs((*key, "paths"), entry.paths, "allow" not in then or "scope" in table)
        return Policy(
            id=f"{self.bundle}/{entry.id}",
            bundle=self.bundle,
            layer=document.source.layer,
            file=document.source.path,
            index=index,
            description=entry.description,
            events=events,
            paths=None if entry.paths is None else paths,
            exclude=self._globs((*key, "exclude"), entry.exclude, beyond_project=True),
            scope=entry.scope,
            agents=None if entry.agents is None else listed(entry.agents),
            priority=entry.priority,
            lets=entry.let,
            when=when,
            then=then,
            stop_on_first=entry.stop_on_first,
            timeout=entry.timeout or _default_timeout(lets.values(), then.get("run")),
            run_timeout=entry.timeout or DEFAULT_RUN_TIMEOUT,
            on_error=entry.on_error,
            max_blocks=entry.max_blocks,
            once=entry.once,
            reads=list(vocabulary.mentioned),
            per_command=bool(roots & {"command", "git"}) or entry.scope != "any",
            needs_command=traits.needs_command(when),
            programs=traits.required_programs(when),
            sees_applied=traits.sees_applied(events, when, then),
            powers=traits.powers(then, lets.values(), roots, self.project),
        )

    def _entry(self, key: Key, table: dict[str, Any]) -> PolicyEntry | None:
        filled = dict(table)
        for name, value in table.items():
            with self.document.at((*key, name)):
                if name in ("paths", "agents") and value == []:
                    fix = "Fill it or remove it."
                    raise Invalid(f'"{name}" is empty, so the policy can never fire. {fix}')
                if name not in ("when", "examples"):
                    filled[name] = with_options(value, self.options)
        return self.document.read(key, filled, PolicyEntry)

    def _effects(self, key: Key, table: dict[str, Any]) -> dict[str, Any]:
        """The sound ones, in the order in which they apply."""
        valid = {}
        for name, value in table.items():
            with self.document.at((*key, name)):
                self._check_effect((*key, name), name, value)
                valid[name] = value
        with self.document.at(key):
            if not table:
                raise Invalid('"then" is empty. Give it an effect, such as then.deny = "reason".')
            if len(verdicts := [name for name in VERDICTS if name in table]) > 1:
                both = " and ".join(verdicts)
                raise Invalid(f"a policy has one verdict, not {both}. Split it in two.")
        return {name: valid[name] for name in EFFECTS if name in valid}

    def _check_effect(self, key: Key, name: str, value: Any) -> None:
        if name not in EFFECTS:
            raise unknown("effect", name, EFFECTS)
        convert(value, EFFECTS[name].takes, name)
        if value is False or value in ([], {}) or (value == "" and name != "replace"):
            raise Invalid(f'"{name}" is empty, so it would do nothing. Fill it or remove it.')
        if name == "run" and isinstance(value, dict):
            convert(value.get("timeout"), Seconds | None, "timeout")
        for pattern in EFFECTS[name].regexes(value):
            check_regex(self.document, key, pattern)

    def _check_templates(self, key: Key, then: dict[str, Any], vocabulary: Vocabulary) -> None:
        for name, value in then.items():
            with self.document.at((*key, name)):
                for text in EFFECTS[name].templates(value):
                    for path in placeholders(text):
                        vocabulary.mention(path)
                    self._warn_of_bare_fields((*key, name), text, vocabulary)

    def _warn_of_bare_fields(self, key: Key, text: str, vocabulary: Vocabulary) -> None:
        for word in re.findall(r"(?<![${])\{(?!command\}|path\})(\w+)\}", text):
            if owners := [root for root, shape in vocabulary.roots.items() if word in shape.fields]:
                hint = f'Did you mean "{{{owners[0]}.{word}}}"?'
                self.document.warn(key, f'"{{{word}}}" stays as it is. {hint}', word)

    def _globs(self, key: Key, patterns: Any, beyond_project: bool) -> list[Glob]:
        globs: list[Glob] = []
        for pattern in listed(patterns):
            with self.document.at(key):
                refuse_bare_name(pattern, self.options)
                try:
                    globs += compile_glob(pattern, self.project, beyond_project)
                except (ValueError, re.error) as error:
                    fix = "Write it as in a .gitignore."
                    raise Invalid(f'invalid glob "{pattern}": {error}. {fix}', pattern) from None
        with self.document.at(key):
            if globs and not any(glob.include for glob in globs):
                fix = 'Put "**" first, or use exclude.'
                raise Invalid(f'every glob here begins with "!", so none can match. {fix}')
        return globs


def _default_timeout(lets: Iterable[Let], run: Any) -> float:
    limits = [let.timeout for let in lets if let.run]
    if run:
        limits.append(run.get("timeout") if isinstance(run, dict) else None)
    return min(MAX_TIMEOUT, DEFAULT_TIMEOUT + sum(limit or DEFAULT_RUN_TIMEOUT for limit in limits))
