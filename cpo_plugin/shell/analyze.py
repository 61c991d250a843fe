"""The way in: shell text to a Script."""

from collections.abc import Mapping

from cpo_plugin.shell import limits, walk
from cpo_plugin.shell.invoke import invoke
from cpo_plugin.shell.model import Access, Dialect, Fetch, Script, ShellError
from cpo_plugin.shell.output import Output
from cpo_plugin.shell.programs import Program, Programs
from cpo_plugin.shell.scope import Analysis, Interpreter, Scope
from cpo_plugin.shell.unknowns import without_marks
from cpo_plugin.system.git import Repos


def analyze(
    text: str,
    *,
    cwd: str | None,
    env: Mapping[str, str],
    repos: Repos,
    dialect: Dialect = "bash",
    programs: Mapping[str, Program] = {},
) -> Script:
    """What `text` would do if run in `cwd`. Raises ShellError if it is invalid or too big."""
    if "\0" in text:
        raise ShellError("the command holds a NUL character, which no shell accepts")
    if not text.isascii():
        text = without_marks(text.encode(errors="replace").decode())
    analysis = Analysis(env, repos, Programs(programs))
    analysis.dialect = dialect
    scope = Scope(analysis, Interpreter(invoke, walk.run_text, _run_powershell), cwd)
    try:
        if dialect == "powershell":
            _run_powershell(scope, text).show()
        else:
            walk.run_text(scope, text).show()
    except RecursionError:
        raise limits.past_limit("too many levels of nesting") from None
    script = analysis.script
    if len(script.effects) > 1:
        script.effects = list({_identity(effect): effect for effect in script.effects}.values())
    return script


def _run_powershell(scope: Scope, text: str) -> Output:
    from cpo_plugin.shell.powershell.walk import run_powershell

    return run_powershell(scope, text)


def _identity(effect: Access | Fetch) -> tuple[object, ...]:
    """One command that names a file twice has one effect on it."""
    if isinstance(effect, Fetch):
        return effect.url, id(effect.command)
    facts = effect.path, effect.operation, effect.shown, effect.recursive, effect.text
    return *facts, id(effect.command), id(effect.reach)
