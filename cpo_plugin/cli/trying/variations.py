"""Varies an example as an agent would, and says how to mend a rule that such a variation misleads.

A variation is left out if the policy reads a value that it changes on purpose.
"""

import os
import re
import shlex
from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec.structs import replace

from cpo_plugin.cli.project_files import NODE_MANAGERS
from cpo_plugin.events.actions import CONTENT_VALUES
from cpo_plugin.language import facts
from cpo_plugin.language.examples import flatten
from cpo_plugin.language.model import Policy
from cpo_plugin.language.syntax import Example
from cpo_plugin.language.values.earlier import COMMIT_VALUES
from cpo_plugin.paths.pure import join
from cpo_plugin.shell.model import Command

# The effects whose examples are varied. An `allow` or a `rewrite` is meant to hold only as written.
_FIRING = ("deny", "ask", "revert", "steer", "message")
_SILENT = ("pass", "nothing")

# Other commands that do the same, as a regex and what replaces it.
_SAME_COMMANDS = (
    (r"^git ", "git --no-pager "),
    (r"\bgit checkout -b\b", "git switch -c"),
    (r"\bgit switch -c\b", "git checkout -b"),
    (r"\bgit checkout -- ", "git restore "),
    (r"\bgit add (\.|-A|--all)(?= |$)", "git add ."),
    (r"\bgit add \.(?= |$)", "git add -A"),
    (r"\b(git push origin) ([\w/-]+)$", r"\1 HEAD:\2"),
    (r"""(git commit .*-m) (["'])([^"'$`\\]+)\2""", "\\1 \"$(cat <<'EOF'\n\\3\nEOF\n)\""),
    (r"\bdocker compose\b", "docker-compose"),
    (r"\bdocker-compose ", "docker compose "),
    (r"^(python|pip) ", r"\g<1>3 "),
    (r"^(pip|pytest|ruff|black|mypy)\b(?!-)", r"python3 -m \1"),
    (r"^(jest|vitest|tsc|eslint|prettier|playwright)\b(?!-)", r"npx \1"),
)
_WITHOUT_MESSAGE = {
    "git commit": "git commit --amend --no-edit",
    "gh pr": "gh pr edit 1 --add-label bug",
}
_SIBLING_ENDINGS = (
    (".ts", ".tsx"),
    (".js", ".jsx", ".mjs", ".cjs"),
    (".yml", ".yaml"),
    (".md", ".mdx"),
    (".test.ts", ".spec.ts", ".test.tsx"),
    (".test.js", ".spec.js"),
)
_JAVASCRIPT = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx")
# Where both kinds of quotes mean the same, and where they mostly do.
_ALIKE_QUOTES = (".py", *_JAVASCRIPT)
_SIMILAR_QUOTES = (".yml", ".yaml", ".toml", ".rb", ".php", ".css", ".scss", ".html", ".vue")
# A name that JavaScript also has as a member of its global object.
_GLOBAL_NAME = (
    r"(?<![\w.$])(setTimeout|setInterval|fetch|alert|confirm|eval|localStorage|sessionStorage)[(.]"
)
_COMMENT_MARKS = {
    "#": ".py .rb .sh",
    "//": ".js .jsx .ts .tsx .go .rs .java .kt .swift .c .cc .cpp .h .cs .php",
}

_PARSED = 'Test the parsed command, as in when.command = "git push --force", and not its text.'
_PATTERN = 'A pattern, as in when.command = "git push --force", knows other spellings. Use one.'
_UNKNOWN_TEXT = "An absent or unknown text fails every test. Add when.data.after.exists = true."
_BOTH = "Name both forms in the rule, or test a value that covers both: see `cpo catalog git`."
_WIDEN = "If the rule holds there too, widen `paths`: `**` crosses folders, and `{a,b}` is either."


class Variation(NamedTuple):
    """An example that was made from another."""

    how: str
    example: Example
    fix: str
    # False where only the author knows whether the verdict should be the same.
    is_certain: bool = True


class Variations:
    """Makes the variations of one policy's examples."""

    def __init__(self, policy: Policy, names: list[str]) -> None:
        """`names` are the project's files and folders."""
        self._policy = policy
        self._names = names
        self._prose = f"{policy.description} {policy.then}".lower()
        operators = {test.operator for test in facts.all_tests(policy.when)}
        self._seeks_secrets = "secret" in operators or self._reads("secrets.")

    def of(self, example: Example, commands: list[Command]) -> Iterator[Variation]:
        """Vary an example. `commands` are those of its shell text."""
        is_plain = not (example.tool or example.input or example.data)
        if not is_plain or example.expect not in (*_FIRING, *_SILENT):
            return
        example = replace(example, says=None)
        fires = example.expect in _FIRING
        if example.shell:
            yield from self._spellings(example, example.shell, commands)
            yield from self._with_its_writes(example, example.shell)
            yield from self._by_another_path(example, example.shell)
        if example.shell and fires:
            yield from self._surroundings(example, example.shell)
        if example.shell and fires and len(commands) == 1:
            yield from self._harmless_relatives(example, example.shell, commands[0])
        if example.write or example.edit:
            yield from self._writes(example, example.write or example.edit or "", fires)
        if example.read and fires and not self._reads("data.via"):
            read = replace(example, read=None, shell=f"cat {_quoted_path(example.read)}")
            yield Variation("read through the shell", read, 'Use on = "file.read", with `paths`.')

    def _reads(self, *values: str) -> bool:
        return any(path.startswith(values) for path in self._policy.reads)

    # Commands

    def _spellings(
        self, example: Example, text: str, commands: list[Command]
    ) -> Iterator[Variation]:
        """The same command in other words, which must get the same verdict."""
        spellings = [other for command in commands for other in _respelled(text, command)]
        if not re.search(r"[$`\\!]|<<", text) and _has_one_kind_of_quote(text):
            spellings.append(_other_quotes(text))
        for other in spellings:
            fix = _PARSED if self._reads("data.command") else _PATTERN
            yield Variation("spelled another way", replace(example, shell=other), fix)
        for pattern, replacement in _SAME_COMMANDS:
            other = re.sub(pattern, replacement, text)
            new_words = set(re.findall(r"[\w-]{3,}", other)) - set(re.findall(r"[\w-]+", text))
            # A rule may be about the very difference, as "use python3" is.
            if not any(word in self._prose for word in new_words):
                fix = _PARSED if self._reads("data.command") else _BOTH
                yield Variation("as another command", replace(example, shell=other), fix)
        # An agent will reach for the runner that the project's lock file calls for.
        for lock_file, runner in NODE_MANAGERS.items():
            other = re.sub(r"^npm (?=run |test\b|publish\b)", f"{runner} ", text)
            if lock_file in self._names and runner not in self._prose:
                fix = f"This project uses {runner}. Name its form in the rule too."
                yield Variation("by another runner", replace(example, shell=other), fix, False)

    def _by_another_path(self, example: Example, text: str) -> Iterator[Variation]:
        """One of the project's programs, started from its own folder."""
        start = re.match(r"(?:\./)?(\w[\w./-]*)/([\w.-]+)", text)
        if start and self._reads("command.invoked"):
            other = f"cd {start[1]} && ./{start[2]}{text[start.end() :]}"
            fix = 'Test command.programPaths.glob = "bin/x", which is the same from any folder.'
            yield Variation("by another path", replace(example, shell=other), fix, False)

    def _surroundings(self, example: Example, text: str) -> Iterator[Variation]:
        """A command that fires, in the places where an agent puts one."""

        def shell(other: str) -> Example:
            return replace(example, shell=other)

        yield Variation("in a chain", shell(f"echo start && {text}"), _PARSED)
        # Behind a runner, what a commit carries may be judged only once it is made.
        if not self._reads("command.via", "command.env", "command.inScript", *COMMIT_VALUES):
            wrapped = shell(f"env CI=1 bash -c {shlex.quote(text)}")
            yield Variation("behind a runner", wrapped, _PARSED)
            script = replace(shell("bash ~/step.sh"), files=example.files | {"~/step.sh": text})
            yield Variation("in a script", script, _PARSED)
        folders = [name for name in self._names if re.fullmatch(r"\w[\w-]*/", name)]
        if folders and self._is_alike_in_any_folder(example):
            yield Variation("in a subfolder", shell(f"cd {folders[0]} && {text}"), _PARSED)
        if self._reads("data.command") and not self._seeks_secrets and "echo" not in text:
            mention = replace(shell(f"echo {shlex.quote(text)}"), expect="nothing")
            yield Variation("only mentioned", mention, _PARSED, False)

    def _harmless_relatives(
        self, example: Example, text: str, command: Command
    ) -> Iterator[Variation]:
        """Commands like one that fires, which most rules are not meant for."""
        rehearses = "--dry-run" in command.facts.dry_run_flags and not command.is_dry_run()
        if rehearses and "\n" not in text and not text.startswith("git commit"):
            rehearsal = replace(example, shell=f"{text} --dry-run", expect="nothing")
            fix = "If a rehearsal may pass, add unless.command.dryRun = true."
            yield Variation("as a dry run", rehearsal, fix, False)
        for value in filter(self._reads, ("command.message", "command.subject", "command.body")):
            for start, other in _WITHOUT_MESSAGE.items():
                if text.startswith(start):
                    fix = f"An absent value fails every test. Add when.{value}.exists = true."
                    silent = replace(example, shell=other, expect="nothing")
                    yield Variation("with no message", silent, fix, False)

    def _is_alike_in_any_folder(self, example: Example) -> bool:
        """Whether neither the command nor the policy has to do with files."""
        if example.files or example.committed or re.search(r"[./]", example.shell or ""):
            return False
        if self._reads("command.cwd", "command.path", "git.", "path", "let."):
            return False
        return self._policy.events in (["shell.exec"], ["tool.call"]) and not self._policy.recipes

    def _with_its_writes(self, example: Example, text: str) -> Iterator[Variation]:
        """A commit whose files are written in the same call."""
        if not re.search(r"\bgit commit\b", text):
            return
        given = flatten(example.given)
        staged = given.pop("git.staged", [])
        texts = dict.fromkeys(staged, "changed\n") | example.files
        if not texts or any(name.startswith("~") for name in texts):
            return
        steps = [_shell_write(name, content) for name, content in texts.items()]
        if staged:
            steps.append(f"git add {shlex.join(staged)}")
        in_one_call = replace(
            example,
            shell=" && ".join([*steps, text]),
            given=_nested(given),
            files={},
            committed=example.committed or {".gitkeep": ""},
        )
        fix = "Test git.staged, which counts what the same call writes and stages."
        yield Variation("written and committed in one call", in_one_call, fix)

    # Writes

    def _writes(self, example: Example, path: str, fires: bool) -> Iterator[Variation]:
        content = example.content if example.write else example.new

        def writing(text: str) -> Example:
            return replace(example, content=text) if example.write else replace(example, new=text)

        is_before = not {"file.written", "tool.result"} & {*self._policy.events, example.event}
        if example.write and is_before and (fires or not self._reads("data.via", "command")):
            by_shell = replace(example, write=None, shell=_shell_write(path, content))
            fix = 'Use on = "file.write" with `paths`, and don\'t ask which tool writes.'
            yield Variation("written through the shell", by_shell, fix)
        ending = os.path.splitext(path)[1]
        has_front_matter = content.startswith("---\n")
        takes_either = ending in (*_ALIKE_QUOTES, *_SIMILAR_QUOTES) or has_front_matter
        if takes_either and _has_one_kind_of_quote(content) and "quot" not in self._prose:
            fix = "Take either quote, as ['\"] does in a regex, or test data.code."
            requoted = writing(_other_quotes(content))
            yield Variation("with other quotes", requoted, fix, ending in _ALIKE_QUOTES)
        if example.write and is_before and not (example.files or example.committed):
            yield from self._once_it_is_there(example, path, fires)
        if not fires:
            return
        yield from self._other_places(example, path)
        if not content.strip() or not self._reads(*CONTENT_VALUES):
            return
        if ending in _JAVASCRIPT and re.search(_GLOBAL_NAME, content):
            member = writing(re.sub(_GLOBAL_NAME, r"globalThis.\g<0>", content))
            fix = "If that counts too, add a pattern for it. `$OBJECT.name($$$)` takes any object."
            yield Variation("through the global object", member, fix, False)
        mark = next((it for it, ends in _COMMENT_MARKS.items() if ending in ends.split()), "")
        is_about_additions = not self._reads("data.after", "data.before", "data.removed")
        if mark and is_about_additions and not re.search(r"#|//|/\*", content):
            if not self._seeks_secrets and content.isascii():
                comment = replace(writing(_each_line(f"{mark} ", content)), expect="nothing")
                fix = "If only code counts, test data.code or data.codeLines."
                yield Variation("in a comment", comment, fix, False)
            if not re.search(r"(?m)^\s", content):
                fix = r"If nested code counts too, begin the regex with ^\s* and not ^."
                yield Variation("indented", writing(_each_line("    ", content)), fix, False)

    def _other_places(self, example: Example, path: str) -> Iterator[Variation]:
        """The same write beside files like it that the project really has."""
        folder, name = os.path.split(path)
        if example.files or example.committed or not re.match(r"[\w-]+\.", name):
            return
        patterns = [glob.pattern for glob in self._policy.paths or () if glob.include]
        if not any("*." in pattern for pattern in patterns):
            return

        def at(other: str) -> Example:
            return replace(example, write=other) if example.write else replace(example, edit=other)

        below = [it for it in self._names if it.startswith(f"{folder}/") or not folder]
        if folder and not self._policy.exclude and all("**" not in it for it in patterns):
            alike = {os.path.dirname(it) for it in below if it.endswith(os.path.splitext(name)[1])}
            for subfolder in sorted(alike - {folder})[:1]:
                yield Variation("in a subfolder", at(f"{subfolder}/{name}"), _WIDEN, False)
        for endings in _SIBLING_ENDINGS:
            for own in filter(path.endswith, endings):
                for other in endings:
                    if any(it.endswith(other) for it in below):
                        sibling = at(path.removesuffix(own) + other)
                        yield Variation("with a related ending", sibling, _WIDEN, False)

    def _once_it_is_there(self, example: Example, path: str, fires: bool) -> Iterator[Variation]:
        """What an agent does to such a file if it is older than the rule."""
        folder, name = os.path.split(path)
        if path.startswith(("/", "~")) or not re.match(r"[\w-]+\.", name):
            return
        content = example.content.removesuffix("\n") + "\n"
        old = Example(given=example.given, committed={path: content}, expect="nothing")
        edited = replace(old, write=path, content=f"{content}\n")
        quoted = shlex.quote(path)
        new_path = shlex.quote(join(folder, name.replace(".", "2.", 1)))
        renamed = replace(old, shell=f"git mv {quoted} {new_path}")
        if not fires:
            if self._reads("data.after"):
                by_sed = replace(old, shell=f"sed -i 's/ *$//' {quoted}")
                yield Variation("an old file, edited by sed", by_sed, _UNKNOWN_TEXT, False)
        elif self._reads("data.after"):
            fix = "If only new lines count, test data.added or data.code, not the whole file."
            yield Variation("an old file, with a blank line added", edited, fix, False)
            deleted = replace(old, shell=f"git rm {quoted}")
            yield Variation("an old file, deleted", deleted, _UNKNOWN_TEXT, False)
            fix = "A moved file is created too. To let it pass, add when.data.added.exists = true."
            yield Variation("an old file, renamed", renamed, fix, False)
        elif self._reads(*CONTENT_VALUES):
            fix = "Test what is added, as data.added does, so that moved code passes."
            yield Variation("an old file, renamed", renamed, fix, False)
        elif re.search(r"\b(new|create|named?)\b", self._policy.description.lower()):
            fix = 'If the rule is about new files, add when.data.operation = "create".'
            yield Variation("an old file, edited", edited, fix, False)


def _respelled(text: str, command: Command) -> Iterator[str]:
    """Yield the text with another spelling of the command's words, or of one of its flags."""
    written = " ".join([command.program, *command.words])
    for words in command.other_spellings()[:2]:
        yield text.replace(written, " ".join([command.program, *words]), 1)
    for flag in command.flags:
        long_names = command.long_names(flag)
        others = [it for it in command.flag_spellings() if command.long_names(it) == long_names]
        word = rf"(?<= ){re.escape(flag)}(?= |$)"
        if len(re.findall(word, text)) == 1:
            for other in [" ".join(long_names), *others]:
                yield re.sub(word, other, text)


def _has_one_kind_of_quote(text: str) -> bool:
    """Whether it has only single or only double quotes, and no docstring."""
    return ("'" in text) != ('"' in text) and '"""' not in text


def _other_quotes(text: str) -> str:
    return text.translate(str.maketrans("'\"", "\"'"))


def _each_line(prefix: str, text: str) -> str:
    return "".join(prefix + line for line in text.splitlines(keepends=True))


def _quoted_path(path: str) -> str:
    if path.startswith("~/"):
        return f"~/{shlex.quote(path[2:])}"
    return shlex.quote(path)


def _shell_write(path: str, content: str) -> str:
    write = f"printf %s {shlex.quote(content)} > {_quoted_path(path)}"
    folder = os.path.dirname(path)
    return f"mkdir -p {_quoted_path(folder)} && {write}" if folder else write


def _nested(given: dict[str, Any]) -> dict[str, Any]:
    """Undo `flatten` by one level, which is as far as `given.state` and `given.options` need."""
    nested: dict[str, Any] = {}
    for path, value in given.items():
        root, _, rest = path.partition(".")
        if rest:
            nested.setdefault(root, {})[rest] = value
        else:
            nested[root] = value
    return nested
