"""What shell text would do. Field names reach policies in camelCase."""

from typing import Literal

from msgspec import Struct

from cpo_plugin.system.errors import CpoError

Dialect = Literal["bash", "powershell"]
Operation = Literal["create", "overwrite", "edit", "append", "delete"]


class ShellError(CpoError):
    """The text is not valid shell, or is past a limit."""


class Command(Struct, rename="camel", kw_only=True):
    """One program run. A part that can't be known keeps its source text, such as `$DIR`."""

    program: str
    args: list[str] = []
    words: list[str] = []
    flags: list[str] = []
    values: dict[str, list[str]] = {}
    env: dict[str, str] = {}
    stdin: str | None = None
    piped_from: list[str] = []
    via: list[str] = []
    cwd: str | None = None
    unknown: bool = False
    background: bool = False
    # The branch that earlier commands in the same text have switched to, if any.
    branch: str | None = None


class Redirect(Struct, kw_only=True):
    op: str
    fd: int | None = None
    target: str


class Access(Struct, kw_only=True):
    """A file that the text reads (`operation` is None) or changes."""

    # Absolute, with `..` and symlinks resolved. If `unknown`, the unknown parts are left as written.
    path: str
    operation: Operation | None = None
    via: str
    command: Command | None = None
    recursive: bool = False
    unknown: bool = False
    # The literal text written or appended, where the text itself says so.
    text: str | None = None


class Fetch(Struct, kw_only=True):
    url: str
    command: Command


class Script(Struct, kw_only=True):
    commands: list[Command] = []
    redirects: list[Redirect] = []
    # In the order in which the shell would get to them.
    effects: list[Access | Fetch] = []
