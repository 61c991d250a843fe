"""Checks one [[policy]] table and turns it into a Policy."""

import re
from typing import Any

from cpo_plugin.language import effects, facts
from cpo_plugin.language.code_checks import check_code
from cpo_plugin.language.conditions import read_when, with_exceptions
from cpo_plugin.language.document import Document, Invalid, convert, unknown
from cpo_plugin.language.effects.registry import EFFECTS, VERDICTS
from cpo_plugin.language.findings import Verdict
from cpo_plugin.language.globs import compile_glob
from cpo_plugin.language.lets import check_lets, keep_used_shared, read_lets
from cpo_plugin.language.line_numbers import Key
from cpo_plugin.language.model import Glob, Policy, root_of
from cpo_plugin.language.operands import check_regex
from cpo_plugin.language.operators import listed
from cpo_plugin.language.options import refuse_bare_name, with_options
from cpo_plugin.language.syntax import PolicyEntry
from cpo_plugin.language.templates import bare_words, placeholders
from cpo_plugin.language.timeouts import DEFAULT_RUN_TIMEOUT, Seconds, default_timeout
from cpo_plugin.language.triggers import check_against_events, read_on
from cpo_plugin.language.vocabulary import Vocabulary
from cpo_plugin.system.environment import Environment


class PolicyCompiler:
    """Compiles the policies of one bundle.

    Mistakes are recorded on the document. A Policy from a document with errors must not be used.
    """

    def __init__(
        self,
        document: Document,
        bundle: str,
        options: dict[str, Any],
        project: str,
        environment: Environment,
    ) -> None:
        self.document = document
        self.bundle = bundle
        self.options = options
        self.project = project
        self.environment = environment
        self.shared_lets: dict[str, dict[str, Any]] = {}

    def share(self, tables: dict[str, Any]) -> None:
        """Read the bundle's own [let]."""
        filled: dict[str, Any] = {}
        for name, table in tables.items():
            with self.document.at(("let", name)):
                filled[name] = with_options(table, self.options)
        self.shared_lets = read_lets(self.document, ("let",), filled)

    def compile(self, index: int, table: dict[str, Any]) -> Policy | None:
        """Compile the file's policy number `index`. None if too little of it can be read."""
        document = self.document
        key = ("policy", index)
        entry = self._read_entry(key, table)
        if entry is None:
            return None
        then = self._effects((*key, "then"), entry.then)
        events = read_on(document, key, entry, then)
        if not events:
            return None

        lets = read_lets(document, (*key, "let"), entry.let, self.shared_lets)
        vocabulary = Vocabulary(events, self.options, lets)
        check_lets(document, (*key, "let"), vocabulary, entry.let)
        when = read_when(document, (*key, "when"), entry.when, vocabulary)
        check_against_events(document, key, entry, events, when)
        # An exception about a command must not make the policy need one.
        needs_command = facts.needs_command(when)
        if entry.unless is not None:
            when = with_exceptions(when, document, (*key, "unless"), entry.unless, vocabulary)
        self._check_templates((*key, "then"), then, vocabulary)
        keep_used_shared(document, vocabulary, entry.let)
        lets = vocabulary.lets
        waits_for = facts.programs_started(lets, then) + facts.model_questions(lets.values())

        policy = Policy(
            id=f"{self.bundle}/{entry.id}",
            bundle=self.bundle,
            layer=document.file.layer,
            file=document.file.path,
            index=index,
            description=entry.description,
            events=events,
            scope=entry.scope,
            priority=entry.priority,
            lets=lets,
            when=when,
            then=then,
            stop_on_first=entry.stop_on_first,
            timeout=entry.timeout or default_timeout(waits_for),
            run_timeout=entry.timeout or DEFAULT_RUN_TIMEOUT,
            on_error=entry.on_error,
            max_blocks=entry.max_blocks,
            once=entry.once,
            needs_command=needs_command,
            can_allow=effects.can_give(then, Verdict.ALLOW),
            changes_call=effects.changes_input(then) or effects.changes_result(then),
        )
        if entry.agents is not None:
            policy.agents = listed(entry.agents)
        if entry.paths is not None:
            # `allow` with paths = ["*.md"] must not open up every Markdown file on the machine.
            beyond_project = not policy.can_allow or "scope" in table
            policy.paths = self._read_globs((*key, "paths"), entry.paths, beyond_project)
        policy.exclude = self._read_globs((*key, "exclude"), entry.exclude, beyond_project=True)
        self._add_facts(policy, vocabulary)
        check_code(document, key, policy)
        return policy

    def _add_facts(self, policy: Policy, vocabulary: Vocabulary) -> None:
        """Store on the policy all that can be told of it without a call."""
        when = policy.when
        policy.reads = list(vocabulary.mentioned)
        roots = {root_of(path) for path in policy.reads}
        policy.per_command = facts.per_command(roots, policy.scope)
        policy.names_command = facts.names_command(when)
        policy.starts = facts.required_starts(when)
        policy.command_patterns = facts.command_patterns(when)
        policy.operand_words = facts.operand_words(when)
        policy.tested_values = facts.tested_values(when, policy.reads)
        policy.pinned_values = facts.pinned_values(when)
        policy.required_names = facts.required_names(when, policy.events)
        policy.sees_applied = facts.sees_applied(policy.events, when, policy.then)
        policy.asks_model = bool(facts.model_questions(policy.lets.values()))
        is_off = facts.is_switched_off(when, self.options)
        policy.watches_written = (policy.sees_applied or bool(policy.tracks)) and not is_off
        # Switching an effect on takes trust, so it need not keep its bundle from being enabled.
        policy.needs_trust = facts.needs_trust(
            () if is_off else policy.then,
            vocabulary.lets.values(),
            roots,
            self.project,
            self.environment,
        )

    def _read_entry(self, key: Key, table: dict[str, Any]) -> PolicyEntry | None:
        """Fill in the options that the table refers to, and check the type of each key."""
        filled = dict(table)
        for name, value in table.items():
            with self.document.at((*key, name)):
                if name in ("paths", "agents") and value == []:
                    fix = "Fill it or remove it."
                    raise Invalid(f'"{name}" is empty, so the policy can never fire. {fix}')
                # These resolve their options when they are read.
                if name not in ("when", "unless", "examples"):
                    filled[name] = with_options(value, self.options)
        return self.document.read(key, filled, PolicyEntry)

    def _effects(self, key: Key, table: dict[str, Any]) -> dict[str, Any]:
        """Return the valid effects of `then`, in the order in which they apply."""
        valid = {}
        for name, value in table.items():
            with self.document.at((*key, name)):
                self._check_effect((*key, name), name, value)
                valid[name] = value
        with self.document.at(key):
            if not table:
                raise Invalid('"then" is empty. Give it an effect, such as then.deny = "reason".')
            verdicts = [name for name in VERDICTS if name in table]
            if len(verdicts) > 1:
                both = " and ".join(verdicts)
                raise Invalid(f"a policy has one verdict, not {both}. Split it in two.")
        return {name: valid[name] for name in EFFECTS if name in valid}

    def _check_effect(self, key: Key, name: str, value: Any) -> None:
        if name not in EFFECTS:
            raise unknown("effect", name, EFFECTS)
        effect = EFFECTS[name]
        convert(value, effect.takes, name)
        if effect.is_empty(value):
            raise Invalid(f'"{name}" is empty, so it would do nothing. Fill it or remove it.')
        for program in effect.programs(value):
            convert(program.get("timeout"), Seconds | None, "timeout")
        for pattern in effect.regexes(value):
            check_regex(self.document, key, pattern)

    def _check_templates(self, key: Key, then: dict[str, Any], vocabulary: Vocabulary) -> None:
        """Check that each placeholder in the effects' texts names a value."""
        for name, value in then.items():
            with self.document.at((*key, name)):
                for text in EFFECTS[name].templates(value):
                    for path in placeholders(text):
                        vocabulary.mention(path)
                    self._warn_of_bare_fields((*key, name), text, vocabulary)

    def _warn_of_bare_fields(self, key: Key, text: str, vocabulary: Vocabulary) -> None:
        """Warn of `{branch}` where `{git.branch}` was probably meant."""
        for word in bare_words(text):
            path = vocabulary.full_path(word)
            if path:
                hint = f'Did you mean "{{{path}}}"?'
                self.document.warn(key, f'"{{{word}}}" stays as it is. {hint}', word)

    def _read_globs(self, key: Key, patterns: str | list[str], beyond_project: bool) -> list[Glob]:
        """Compile the patterns of `paths` or `exclude`."""
        globs: list[Glob] = []
        for pattern in listed(patterns):
            with self.document.at(key):
                refuse_bare_name(pattern, self.options)
                try:
                    globs += compile_glob(pattern, self.project, beyond_project, self.environment)
                except (ValueError, re.error) as error:
                    fix = "Write it as in a .gitignore."
                    raise Invalid(f'invalid glob "{pattern}": {error}. {fix}', pattern) from None
        if globs and not any(glob.include for glob in globs):
            fix = 'Put "**" first, or use exclude.'
            self.document.error(key, f'every glob here begins with "!", so none can match. {fix}')
        return globs
