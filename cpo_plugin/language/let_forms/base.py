"""What a form of `let` declares, and what the engine hands to it."""

from typing import Any, NamedTuple, Protocol

from msgspec import Struct

from cpo_plugin.language.model import Policy
from cpo_plugin.language.operators import texts_in
from cpo_plugin.language.templates import placeholders
from cpo_plugin.language.timeouts import Seconds
from cpo_plugin.language.values.registry import READS_DISK, Subject
from cpo_plugin.system.jobs import JobResult

# One `let`, as it is written.
Table = dict[str, Any]


class FormKey(NamedTuple):
    """A key of a `let`'s table. The schema and the reference are made from these."""

    name: str
    takes: Any
    description: str
    required: bool = True
    default: Any = None


# Shared by `run` and `first`.
CWD = FormKey(
    "cwd",
    str | None,
    "Where the program runs; by default in the project's root. With `first`, where to look for"
    " files, from the event's own folder.",
    required=False,
)
# Shared by `run` and `judge`.
TIMEOUT = FormKey(
    "timeout",
    Seconds | None,
    "Seconds the program or the model may take. Default: the policy's timeout, else 60.",
    required=False,
)


class Answer(Struct):
    """A model's answer to a yes-or-no question."""

    yes: bool
    reason: str = ""


class LetScope(Protocol):
    """The policy and event for which a `let` is computed."""

    policy: Policy
    subject: Subject

    @property
    def root(self) -> str:
        """The project's root, in the worktree where the event takes place."""

    def get(self, path: str) -> Any:
        """Return the value at a dotted path, such as `git.branch`."""

    def get_whole(self, path: str) -> Any:
        """Like `get`, but a program's output is not cut to the length of a message."""

    def text(self, template: str) -> str:
        """Fill a template's placeholders, shortening long values."""

    def recall(self, key: str) -> Any:
        """Return what CPO itself has stored for the session under this key, or None."""

    def remark(self, text: str) -> None:
        """Add a sentence to the policy's reason, should it refuse or ask."""

    def result_of(self, table: Table) -> JobResult:
        """Run the program of a table of `run`, `stdin`, `cwd` and `timeout`."""

    def answer_to(self, table: Table) -> Answer:
        """Ask a model the question of a table of `judge`, `about` and `timeout`."""

    def check_file_place(self, path: str, named: str) -> None:
        """Raise CpoError if the policy may not look for a file. `path` is `named`, resolved."""

    def read_text(self, path: str) -> str | None:
        """Read a file, unless the policy may not see its text."""

    def read_through_link(self, path: str, link: str) -> str | None:
        """Read the target of a link, unless it may hold secrets. This binds every policy."""


class Form:
    """One way to compute a `let`."""

    # The key whose presence chooses this form.
    name = ""
    # All the keys that it takes, its name included.
    keys: tuple[FormKey, ...] = ()
    # The type of its value, against which the loader checks tests and placeholders.
    gives: Any = Any
    # How costly it is, so that cheaper tests go first. None: as costly as the value at `from`.
    cost: int | None = READS_DISK

    # When a policy is loaded.

    def mistake(self, table: Table) -> str | None:
        """Say what is wrong with a table whose keys have the right types, and how to fix it."""
        return None

    def reads(self, table: Table) -> list[str]:
        """Return the paths of the values that it is computed from."""
        return placeholders_in(table)

    def regexes(self, table: Table) -> list[str]:
        """Return the regexes in the table, for the loader to check."""
        return []

    # When a policy first reads the value.

    def compute(self, scope: LetScope, name: str, table: Table) -> Any:
        """Return the value of the `let` called `name`."""
        raise NotImplementedError


def placeholders_in(*values: Any) -> list[str]:
    """Return the path of each placeholder in these values, however deep in lists and tables."""
    return [path for text in texts_in(list(values)) for path in placeholders(text)]
