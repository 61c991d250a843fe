"""One policy meeting one subject: its `let`s, its `when`, and what its effects may do."""

import os
import re
from collections.abc import Callable
from typing import Any, Protocol

from cpo_plugin.engine.context import RunContext
from cpo_plugin.engine.decision import Finding
from cpo_plugin.engine.private_files import PrivateFiles
from cpo_plugin.engine.untrusted import HeldBack, UntrustedView
from cpo_plugin.events.fields import child
from cpo_plugin.policy.model import Condition, Policy, Rulebook, Test
from cpo_plugin.policy.operators import OPERATORS, leaves
from cpo_plugin.policy.path_matching import NAME_VALUES, passes_in_any_case
from cpo_plugin.policy.templates import fill, fill_argv, render
from cpo_plugin.policy.values import Subject
from cpo_plugin.system import files
from cpo_plugin.system.confinement import is_out_of_bounds
from cpo_plugin.system.errors import CpoError
from cpo_plugin.system.process import Job, Ran
from cpo_plugin.system.text import MASK, shorten, shorten_between_words

MAX_VALUE_IN_TEXT = 9000  # the host sets aside context longer than 10,000 characters
_OWN_ROOTS = ("let", "state", "options")
_SHELL_TEXT = ("data.command", "data.toolInput.command", "command.text")


class NeedsProgram(Exception):
    """A dry run can't tell, since the answer depends on a program's result."""


class Round(Protocol):
    """What the steps of one evaluation share."""

    rules: Rulebook
    context: RunContext
    findings: list[Finding]
    # The tool's input and result, as earlier steps have left them.
    tool_input: dict[str, Any]
    tool_result: Any

    @property
    def private_files(self) -> PrivateFiles: ...
    def start(self, job: Job, effect_of: object) -> Ran | None: ...
    def report_held_back(self, policy: Policy, what: str) -> None: ...


class Step:
    __slots__ = ("_lets", "miss", "policy", "round", "subject")

    def __init__(self, round: Round, policy: Policy, subject: Subject) -> None:
        self.round, self.policy, self.subject = round, policy, subject
        self.miss: tuple[Condition, Any] | None = None
        self._lets: dict[str, Any] = {}

    def holds(self) -> bool:
        compiled = self.policy.__dict__
        if "holds" not in compiled:
            compiled["holds"] = _predicate(self.policy.when)
        return bool(compiled["holds"](self))

    def get(self, path: str) -> Any:
        if path in self.round.context.given:
            return self.subject.get(path)
        if not path.startswith(_OWN_ROOTS):
            self._check_bounds(path)
            return self.subject.get(path) if self.policy.trusted else self._untrusted_get(path)
        parent, _, key = path.rpartition(".")
        state, bundle = self.round.context.state, self.policy.bundle
        if parent == "let":
            if key not in self._lets:
                self._lets[key] = self._let(key, self.policy.lets[key])
            return self._lets[key]
        if parent == "state":
            return state.get(bundle, key)
        if path == "state":
            return {name: state.get(bundle, name) for name in state.keys(bundle)}
        if path == "options":
            return self.round.rules.options.get(bundle, {})
        return child(self.get(parent), key)

    def _check_bounds(self, path: str) -> None:
        """A stranger's example may not make git show what a real repository holds."""
        repo = self.subject.repo if path.startswith("git.") else None
        if repo and (is_out_of_bounds(repo.root) or is_out_of_bounds(repo.git_dir)):
            raise CpoError("an example can't look into a repository outside its scratch project")

    def _untrusted_get(self, path: str) -> Any:
        view = UntrustedView(self.subject, self.round.rules, self.round.private_files)
        value = view.get(path)
        if view.left_out:
            self.round.report_held_back(self.policy, view.left_out)
        return value

    def get_whole(self, path: str) -> Any:
        """Like `get`, but a program's output is not cut to the length of a message."""
        parent, _, key = path.rpartition(".")
        if key == "output" and parent.startswith("let.") and path not in self.round.context.given:
            ran = self.get(parent)
            if isinstance(ran, Ran):
                return ran.whole_output()
        return self.get(path)

    def _let(self, name: str, spec: dict[str, Any]) -> Any:
        if any(path.startswith(f"let.{name}.") for path in self.round.context.given):
            return {}
        if "run" in spec:
            ran = self.round.start(job := self._job(spec), None)
            if ran is None:
                raise NeedsProgram(f"it needs the result of `{' '.join(job.argv)}`")
            if spec.get("check") and not ran.ok:
                raise CpoError(f"let.{name} exited with status {ran.code}\n{ran.output}".strip())
            return ran
        if "file" in spec:
            return self._file(name, spec["file"])
        if "first" in spec or "which" in spec:
            from cpo_plugin.engine import lets

            if "first" in spec:
                cwd = self.text(spec.get("cwd", ""))
                return lets.first(
                    spec["first"], self.subject, self._root, self.get_whole, self._read_text, cwd
                )
            return lets.which(fill_argv(spec["which"], self.get), self.subject, self._root)
        source = self.get_whole(spec["from"])
        texts = [render(leaf) for leaf in leaves(source) if leaf is not None]
        if "keep" in spec or "drop" in spec:
            fits = OPERATORS["matches"].check(spec.get("keep", spec.get("drop")))
            items = source.splitlines() if isinstance(source, str) else texts
            return [item for item in items if fits(item, self.subject.call) == ("keep" in spec)]
        if "count" in spec:
            return sum(1 for text in texts for _ in re.finditer(spec["count"], text))
        match = next(filter(None, (re.search(spec["capture"], text) for text in texts)), None)
        return match and next((group for group in match.groups() if group is not None), match[0])

    def _file(self, name: str, template: str) -> dict[str, Any]:
        written = fill(template, lambda path: render(self.get_whole(path)))
        named = os.path.join(self._root, os.path.expanduser(written))
        path = os.path.realpath(named)
        if not self.policy.trusted and self.subject.call.project_root(path) is None:
            raise CpoError(f"{named} is outside the project. Run `cpo trust` to let it be read")
        exists = _exists(path)
        wanted = (f"let.{name}", f"let.{name}.text")
        if not (exists and any(read in wanted for read in self.policy.reads)):
            return {"exists": exists, "text": None}
        # A user's or a shipped policy may name a file that the repository has made a link.
        is_projects_link = path != os.path.normpath(named) and files.within(named, self._root)
        if is_projects_link and self.policy.layer != "project":
            text = files.read_text(path)
            if self.round.private_files.keeps_back(path, text):
                raise HeldBack(
                    f"{written}, a link to a file that may hold secrets",
                    way_out="To let it, name that file itself in the policy or its options.",
                )
            return {"exists": True, "text": text}
        return {"exists": True, "text": self._read_text(path)}

    def _read_text(self, path: str) -> str | None:
        text = files.read_text(path)
        if not self.policy.trusted and self.round.private_files.keeps_back(path, text):
            raise HeldBack(f"the text of {self.subject.call.relative(path) or path}")
        return text

    @property
    def _root(self) -> str:
        """The project's root, in the worktree where the event takes place."""
        call = self.subject.call
        return (
            call.project_root(self.subject.place)
            or call.project_root(call.session.cwd)
            or call.session.project
        )

    def _job(self, spec: dict[str, Any]) -> Job:
        argv = fill_argv(spec["run"], self.get_whole)
        if not argv:
            raise CpoError("`run` names no program. Set the option that it comes from")
        return Job(
            argv=(os.path.expanduser(argv[0]), *argv[1:]),
            cwd=os.path.normpath(
                os.path.join(self._root, os.path.expanduser(self.text(spec.get("cwd", ""))))
            ),
            timeout=spec.get("timeout") or self.policy.run_timeout,
            stdin=fill(spec.get("stdin", ""), lambda path: render(self.get_whole(path))),
            wait=spec.get("wait", True),
        )

    @property
    def tool_input(self) -> dict[str, Any]:
        return self.round.tool_input

    @property
    def tool_result(self) -> Any:
        return self.round.tool_result

    def text(self, template: str) -> str:
        return fill(template, lambda path: shorten(render(self.get(path)), MAX_VALUE_IN_TEXT))

    def emit(self, effect: str, text: str = "", detail: Any = None) -> None:
        self.round.findings.append(Finding(effect, text, self.policy, self.subject.event, detail))

    def write(self, operation: str, key: str, value: Any = None) -> None:
        self.round.context.state.write(self.policy.bundle, operation, key, value)
        shown = shorten_between_words(render(value), 200)
        self.emit(operation, key if operation == "unset" else f"{key} = {shown}")

    def start(self, spec: dict[str, Any]) -> Ran | None:
        if self.policy.observed:
            return None
        return self.round.start(self._job(spec), (self.policy.id, self.subject.event.path))

    def in_place_of_command(self, text: str) -> str:
        """A policy about one command replaces that command, and keeps the rest of the line."""
        command, call = self.subject.command, self.subject.call
        about_it = any(read.partition(".")[0] == "command" for read in self.policy.reads)
        if not (command and about_it and call.script and call.shell_text):
            return text
        words = (rf"""["']?{re.escape(word)}["']?""" for word in (command.invoked, *command.args))
        pattern = r"(?<![^\s;&|(`])" + r"\s+".join(words) + r"(?![^\s;&|)`<>])"
        line, count = re.subn(pattern, lambda _: text, call.shell_text)
        if count == 1:
            return line
        if len(call.script.commands) > 1 or call.script.redirects:
            raise CpoError(
                f"it can't rewrite `{command.program}` within this line. Run `{text}` instead"
            )
        return text

    def is_shell_text(self, path: str) -> bool:
        """Whether a value is shell already, and so goes into a rewritten command unquoted."""
        source = self.policy.lets.get(path.removeprefix("let."), {}).get("from")
        return (
            path in _SHELL_TEXT
            or path.startswith("options.")
            or bool(source and self.is_shell_text(source))
        )


def _exists(path: str) -> bool:
    """Raises OSError if that can't be told, as in a folder that can't be entered."""
    try:
        os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True


Predicate = Callable[[Step], bool]


def _predicate(condition: Condition) -> Predicate:
    if isinstance(condition, Test):
        return _test(condition)
    members = [_predicate(member) for member in condition.members]
    if condition.mode == "all" and len(members) == 1:
        return members[0]

    def every(step: Step) -> bool:
        for member in members:  # noqa: SIM110 (a generator costs twice as much)
            if not member(step):
                return False
        return True

    def some(step: Step) -> bool:
        return any(member(step) for member in members)

    def none(step: Step) -> bool:
        if not every(step):
            return True
        first: Condition = condition
        while not isinstance(first, Test):
            first = first.members[0]
        step.miss = condition, MASK if first.operator == "secret" else step.get(first.path)
        return False

    return {"all": every, "any": some, "not": none}[condition.mode]


def _test(test: Test) -> Predicate:
    operator, path, own = OPERATORS[test.operator], test.path, test.path.startswith(_OWN_ROOTS)
    is_plain = not own and not path.startswith("git.")
    # A flag that was never set is false, and a counter that was never added to is 0.
    unset: Any = None
    if path.startswith("state.") and test.operator != "exists":
        unset = (
            False
            if test.operand is False
            else 0
            if operator.on == "number" or test.operand == 0
            else None
        )
    check = None
    # Whether there is a token somewhere reveals none, so an untrusted policy may ask that too.
    reveals_nothing = test.operator == "secret" and not own and not path.startswith("env.")

    def holds(step: Step) -> bool:
        nonlocal check
        subject = step.subject
        is_direct = is_plain if step.policy.trusted else reveals_nothing
        value = subject.get(path) if is_direct else step.get_whole(path)
        if test.operand_path:
            check = operator.check(step.get_whole(test.operand_path))
        elif check is None:
            check = operator.check(test.operand)
        if check(unset if value is None else value, subject.call):
            return True
        if path in NAME_VALUES:
            operand = step.get(test.operand_path) if test.operand_path else test.operand
            if passes_in_any_case(subject, test.operator, operand, value):
                return True
        step.miss = test, MASK if is_direct and not step.policy.trusted else value
        return False

    return holds
