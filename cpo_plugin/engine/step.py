"""One policy meeting one subject: the values that it sees, and what it may do."""

from typing import TYPE_CHECKING, Any

from cpo_plugin.engine.decision import Miss
from cpo_plugin.engine.round import Round
from cpo_plugin.engine.stores.state import SESSION
from cpo_plugin.engine.untrusted.view import HeldBack
from cpo_plugin.events.fields import child
from cpo_plugin.language.effects.base import Draft
from cpo_plugin.language.findings import Finding, Verdict
from cpo_plugin.language.model import Policy
from cpo_plugin.language.templates import fill, fill_argv, render
from cpo_plugin.language.values.registry import Subject
from cpo_plugin.paths.pure import join, normalize
from cpo_plugin.shell.model import Command
from cpo_plugin.system import files
from cpo_plugin.system.confinement import is_out_of_bounds
from cpo_plugin.system.errors import CpoError
from cpo_plugin.system.jobs import Job, JobResult
from cpo_plugin.system.text import shorten

if TYPE_CHECKING:
    from cpo_plugin.language.let_forms.base import Answer

MAX_VALUE_IN_TEXT = 9000  # the host sets aside context longer than 10,000 characters
# The values that belong to a policy or its bundle, rather than to the event.
OWN_ROOTS = ("let", "state", "options")


class NeedsProgram(Exception):
    """A dry run can't tell, since the answer depends on a program's result."""


class Step:
    """The `LetScope` that a policy's `let`s get, and the `Firing` that its effects get."""

    matched_commands: list[Command | None]  # set once the policy fires

    def __init__(self, round: Round, policy: Policy, subject: Subject) -> None:
        self.round = round
        self.policy = policy
        self.subject = subject
        self.view = round.view(policy, subject)
        self.miss: Miss | None = None
        self._lets: dict[str, Any] = {}
        self._remarks: list[str] = []

    # Values

    def get(self, path: str) -> Any:
        """Return the value at a dotted path, as far as the policy may see it."""
        if path in self.round.context.given:
            return self.subject.get(path)
        if path.startswith(OWN_ROOTS):
            return self._own_value(path)
        if path.startswith("git."):
            self._check_repository_in_bounds()
        return self.view.get(path)

    def get_for_secret_test(self, path: str) -> Any:
        """Like `get`, for a value of the event of which only a yes or no will be known."""
        if path.startswith("git.") and path not in self.round.context.given:
            self._check_repository_in_bounds()
        return self.view.get_for_secret_test(path)

    def get_whole(self, path: str) -> Any:
        """Like `get`, but a program's output is not cut to the length of a message."""
        parent, _, key = path.rpartition(".")
        if key == "output" and parent.startswith("let.") and path not in self.round.context.given:
            ran = self.get(parent)
            if isinstance(ran, JobResult):
                return ran.whole_output()
        return self.get(path)

    def text(self, template: str) -> str:
        """Fill a template's placeholders, shortening long values."""
        return fill(template, self._shortened)

    def _shortened(self, path: str) -> str:
        text = render(self.get(path))
        if len(text) <= MAX_VALUE_IN_TEXT:
            return text
        # Masked first, since half a secret would not be recognised later.
        return shorten(self.round.call.secrets.mask(text), MAX_VALUE_IN_TEXT)

    def recall(self, key: str) -> Any:
        """Return what CPO itself has stored for the session under this key, or None."""
        return self.round.context.state.get(SESSION, key)

    def _own_value(self, path: str) -> Any:
        parent, _, key = path.rpartition(".")
        state = self.round.context.state
        bundle = self.policy.bundle
        if parent == "let":
            if key not in self._lets:
                self._lets[key] = self._compute_let(key)
            return self._lets[key]
        if parent == "state":
            return state.get(bundle, key)
        if path == "state":
            return {name: state.get(bundle, name) for name in state.keys(bundle)}
        if path == "options":
            return self.round.rules.options.get(bundle, {})
        return child(self.get(parent), key)

    def _compute_let(self, name: str) -> Any:
        # Late: most hooks compute no `let`, and its forms would slow their start.
        from cpo_plugin.language.let_forms import form_of

        if any(path.startswith(f"let.{name}.") for path in self.round.context.given):
            return {}  # an example has assumed its parts
        table = self.policy.lets[name]
        return form_of(table).compute(self, name, table)

    def _check_repository_in_bounds(self) -> None:
        """Keep an example that came with a project from looking into a real repository."""
        repo = self.subject.repo
        if repo and (is_out_of_bounds(repo.root) or is_out_of_bounds(repo.git_dir)):
            raise CpoError("an example can't look into a repository outside its scratch project")

    # Files

    @property
    def root(self) -> str:
        """The project's root, in the worktree where the event takes place."""
        call = self.subject.call
        for place in (self.subject.place, call.session.cwd):
            root = call.project_root(place)
            if root:
                return root
        return call.session.project

    def check_file_place(self, path: str, named: str) -> None:
        """Raise CpoError if the policy may not look for a file. `path` is `named`, resolved."""
        self.view.check_file_place(path, named)

    def read_text(self, path: str) -> str | None:
        """Read a file, unless the policy may not see its text."""
        text = files.read_text(path)
        self.view.check_file_text(path, text)
        return text

    def read_through_link(self, path: str, link: str) -> str | None:
        """Read the target of a link, unless it may hold secrets. This binds every policy."""
        text = files.read_text(path)
        if self.round.private_files.holds_back(path, text):
            raise HeldBack(
                f"{link}, a link to a file that may hold secrets",
                way_out="To let it, name that file itself in the policy or its options.",
            )
        return text

    # Programs

    def result_of(self, table: dict[str, Any]) -> JobResult:
        """Run a `let`'s program. Raise NeedsProgram in a dry run."""
        job = self._job(table)
        ran = self.round.run_check(job)
        if ran is None:
            raise NeedsProgram(f"it needs the result of `{' '.join(job.argv)}`")
        return ran

    def answer_to(self, table: dict[str, Any]) -> "Answer":
        """Ask a model a `let`'s question. Raise NeedsProgram in a dry run."""
        if not self.round.context.live:
            raise NeedsProgram("it needs a model's answer")
        # Late: few policies ask, and it loads OpenSSL.
        from cpo_plugin.engine import model_questions

        values = {path: self.get_whole(path) for path in table["about"]}
        return model_questions.ask(self.round, self.policy, table, values)

    def start(self, table: dict[str, Any]) -> JobResult | None:
        """Run an effect's program. Return None in a dry run, or if the policy only observes."""
        if self.policy.observed:
            return None
        owner = (self.policy.id, self.subject.event.path)
        return self.round.run_effect(owner, self._job(table))

    def start_job(self, job: Job) -> JobResult | None:
        """Run a job once for this policy. Return None in a dry run, or if it only observes."""
        if self.policy.observed:
            return None
        return self.round.run_effect(self.policy.id, job)

    def _job(self, table: dict[str, Any]) -> Job:
        """Fill in a table of `run`, `stdin`, `cwd`, `timeout` and `wait`."""
        environment = self.subject.call.environment
        argv = fill_argv(table["run"], self.get_whole)
        if not argv:
            raise CpoError("`run` names no program. Set the option that it comes from")
        folder = environment.expand_user(self.text(table.get("cwd", "")))
        return Job(
            argv=(environment.expand_user(argv[0]), *argv[1:]),
            cwd=normalize(join(self.root, folder)),
            timeout=table.get("timeout") or self.policy.run_timeout,
            stdin=fill(table.get("stdin", ""), lambda path: render(self.get_whole(path))),
            wait=table.get("wait", True),
        )

    # Results

    @property
    def draft(self) -> Draft:
        """The call as earlier policies have left it."""
        return self.round.draft

    def remark(self, text: str) -> None:
        """Add a sentence to the policy's reason, should it refuse or ask."""
        self._remarks.append(text)

    def report(self, finding: Finding) -> None:
        """Add a finding, in the name of this policy and event."""
        finding.policy = self.policy
        finding.event = self.subject.event
        if finding.verdict >= Verdict.ASK:
            finding.text = " ".join([finding.text, *self._remarks])
        if finding.event.second_look:
            finding.text = finding.event.second_look.preface + finding.text
        self.round.findings.append(finding)

    def write(self, operation: str, key: str, value: Any = None) -> None:
        """Change the state of the policy's bundle."""
        self.round.context.state.write(self.policy.bundle, operation, key, value)
