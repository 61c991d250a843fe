"""The way in: shell text to a Script."""

from collections.abc import Mapping

from cpo_plugin.git.repo import Repos
from cpo_plugin.programs.format import Program
from cpo_plugin.programs.lookup import Programs, without_declarations
from cpo_plugin.shell import limits
from cpo_plugin.shell.analysis import Analysis
from cpo_plugin.shell.bash import walk
from cpo_plugin.shell.invoke import invoke
from cpo_plugin.shell.model import Access, AgentShell, Dialect, Fetch, Script, ShellError
from cpo_plugin.shell.output import Output
from cpo_plugin.shell.scope import Interpreter, Scope
from cpo_plugin.shell.unknowns import without_marks

_PLAIN_SHELL = AgentShell()


def analyze(
    text: str,
    *,
    cwd: str | None,
    env: Mapping[str, str],
    repos: Repos,
    dialect: Dialect = "bash",
    programs: Mapping[str, Program] = {},
    agent_shell: AgentShell = _PLAIN_SHELL,
) -> Script:
    """Work out what `text` would do if run in `cwd`.

    Raises ShellError if the text is invalid or too big.
    """
    if "\0" in text:
        raise ShellError("the command holds a NUL character, which no shell accepts")
    if not text.isascii():
        text = without_marks(text.encode(errors="replace").decode())
    known_programs = Programs(programs) if programs else without_declarations()
    analysis = Analysis(env, repos, known_programs, dialect, agent_shell, text)
    scope = Scope(analysis, _INTERPRETER, cwd)
    try:
        if dialect == "powershell":
            output = _run_powershell(scope, text)
        else:
            output = walk.run_text(scope, text)
    except RecursionError:
        raise limits.past_limit("too many levels of nesting") from None
    output.put_on_screen()
    script = analysis.script
    script.effects = _without_repeats(script.effects)
    script.recipe_effects = _without_repeats(script.recipe_effects)
    return script


def _run_powershell(scope: Scope, text: str) -> Output:
    # Late, because it loads tree-sitter and a grammar, which few hooks need.
    from cpo_plugin.shell.powershell.walk import run_powershell

    return run_powershell(scope, text)


_INTERPRETER = Interpreter(
    invoke=invoke,
    run_bash=walk.run_text,
    run_statement=walk.run_statement,
    run_statements=walk.run_statements,
    run_powershell=_run_powershell,
)


def _without_repeats(effects: list[Access | Fetch]) -> list[Access | Fetch]:
    """Drop repeats: one command that names a file twice has one effect on it."""
    by_identity = {_identity(effect): effect for effect in effects}
    return list(by_identity.values())


def _identity(effect: Access | Fetch) -> tuple[object, ...]:
    if isinstance(effect, Fetch):
        return effect.url, id(effect.command)
    facts = effect.path, effect.operation, effect.shown, effect.recursive, effect.text
    return *facts, id(effect.command), id(effect.reach), *effect.views
