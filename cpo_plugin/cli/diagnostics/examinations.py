"""The doctor's checks on the machine, on the project and on CPO itself."""

import errno
import importlib.util
import os
import platform
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from functools import partial

from cpo_plugin import __version__
from cpo_plugin.agents import registry
from cpo_plugin.agents.claude_style import ClaudeStyleHost
from cpo_plugin.agents.launch import own_launch
from cpo_plugin.agents.protocol import Host
from cpo_plugin.agents.setup.protocol import AgentSetup, Check, Status
from cpo_plugin.cli import faults
from cpo_plugin.cli.diagnostics.probe import Probe, probing
from cpo_plugin.cli.workspace import Workspace
from cpo_plugin.engine.on_error import fails_open
from cpo_plugin.git import status as git_status
from cpo_plugin.git.process import MINIMUM_VERSION
from cpo_plugin.git.repo import Repos
from cpo_plugin.shell.analyze import analyze
from cpo_plugin.system import files, places, process
from cpo_plugin.system.display import short_path
from cpo_plugin.system.environment import PROCESS
from cpo_plugin.system.errors import CpoError, describe
from cpo_plugin.worker import folder

# It yields its checks, or raises CpoError if the installation is broken.
Examination = Callable[[Workspace], Iterator[Check]]

# What an agent's line says, by the worst status among its checks.
_VERDICTS: dict[Status, str] = {
    "fail": "not guarded here",
    "warning": "perhaps not guarded here",
    "ok": "guarded here",
}
_GIT_SECONDS = 60
_PACKAGES = ("msgspec", "tomli_w", "tomlkit")
_POWERSHELL_PACKAGES = ("tree_sitter", "tree_sitter_powershell")


def run_all(workspace: Workspace) -> Iterator[Check]:
    """Yield every check. An examination that raises fails, and the others still run."""
    for name, examine in EXAMINATIONS.items():
        try:
            yield from examine(workspace)
        except OSError as error:
            yield _check_for(name, error)
        except CpoError as error:
            yield Check(name, "fail", describe(error), _how_to_reinstall())


def _check_for(name: str, error: OSError) -> Check:
    """An agent's sandbox keeps its commands from writing to CPO's folder, but not its hooks."""
    # Linux's sandboxes mount the folder read-only, and that of macOS refuses the operation.
    is_forbidden = error.errno in (errno.EROFS, errno.EPERM)
    if is_forbidden and registry.enclosing_session_id(PROCESS):
        detail = "not checked, since the agent's sandbox lets this command write nothing there"
        return Check(name, "warning", detail, "To check it, run `cpo doctor` in a terminal.")
    return Check(name, "fail", describe(error), "Check that path's permissions, and the disk.")


def _how_to_reinstall() -> str:
    if own_launch().python:
        return f"Reinstall CPO into {short_path(sys.prefix)}, then run `cpo install`."
    return f"Delete {short_path(places.data('runtime'))}. The next hook installs it afresh."


def _default_agent(workspace: Workspace) -> Iterator[Check]:
    """Someone who runs CPO only in other agents need not have it in this one."""
    project = workspace.project
    setup, *others = registry.setups()
    if not setup.is_set_up(project) and any(other.is_set_up(project) for other in others):
        yield from _not_set_up(setup, project)
        return
    own, *details = setup.examine(project, workspace.rules)
    failed = [check for check in details if check.status == "fail"]
    if failed:
        status = "warning" if own.status == "ok" else own.status
        detail = f"not fully guarded here: see `{failed[0].name}` below ({own.detail})"
        yield Check(own.name, status, detail, own.fix or failed[0].fix)
    elif setup.is_set_up(project) and own.status == "ok":
        yield Check(own.name, "ok", f"guarded here: {own.detail}")
    else:
        yield own
    yield from details


def _other_agent(setup: AgentSetup[ClaudeStyleHost], workspace: Workspace) -> Iterator[Check]:
    """Sum up all that is checked of an agent in one line."""
    host = setup.host
    if not setup.is_installed() or not setup.is_set_up(workspace.project):
        yield from _not_set_up(setup, workspace.project)
        return
    checks = list(setup.examine(workspace.project, workspace.rules))
    with probing(own_launch()) as probe:
        probe.refuses(f"{host.name}:{host.hooks['tool.call'].name}", host.shell_tool)
    for status, verdict in _VERDICTS.items():
        found = [check for check in checks if check.status == status]
        if found:
            detail = "; ".join(check.detail for check in found)
            fix = " ".join(check.fix for check in found).strip()
            yield Check(host.name, status, f"{verdict}: {detail}", fix)
            return


def _not_set_up(setup: AgentSetup[Host], project: str) -> Iterator[Check]:
    if setup.is_installed():
        detail = f"not guarded here: {setup.host.product} doesn't run CPO"
        yield Check(setup.host.name, "warning", detail, setup.how_to_set_up(project))


def _python(_: Workspace) -> Iterator[Check]:
    yield Check("python", "ok", f"{platform.python_version()} at {short_path(sys.executable)}")


def _runtime(_: Workspace) -> Iterator[Check]:
    missing = _missing_packages(_PACKAGES)
    if missing:
        raise CpoError(f"these packages are missing: {', '.join(missing)}")
    yield Check("runtime", "ok", f"CPO {__version__} at {short_path(places.PLUGIN_ROOT)}")
    if _missing_packages(("ast_grep_py",)):
        detail = "ast-grep is not installed, so a policy that tests data.code fails"
        yield Check("code", "warning", detail, _how_to_get_ast_grep())
    if _missing_packages(_POWERSHELL_PACKAGES):
        detail = "its parser is not installed, so PowerShell commands can't be checked"
        yield Check("powershell", "warning", detail, "Use a Python that has tree-sitter wheels.")


def _how_to_get_ast_grep() -> str:
    runtime = os.path.dirname(os.path.dirname(sys.executable))
    if os.path.exists(f"{runtime}/ready"):  # the launcher made it, and will make it again
        steps = f"Put one on the PATH, delete {short_path(runtime)} and start a new session."
    else:
        steps = "Install CPO again with one."
    return f"It has wheels for Python 3.11 to 3.14, but none for musl. {steps}"


def _missing_packages(names: tuple[str, ...]) -> list[str]:
    return [name for name in names if not importlib.util.find_spec(name)]


def _shfmt(workspace: Workspace) -> Iterator[Check]:
    script = analyze("true | wc -l", cwd=workspace.project, env=os.environ, repos=Repos())
    if [command.program for command in script.commands] != ["true", "wc"]:
        raise CpoError("it misreads a simple pipeline")
    yield Check("shfmt", "ok", "parses shell text")


def _git(workspace: Workspace) -> Iterator[Check]:
    git = shutil.which("git")
    fix = f"Install git {MINIMUM_VERSION} or later."
    if git is None:
        yield Check("git", "warning", "not on the PATH, so git facts are missing", fix)
        return

    version = files.as_text(process.run([git, "--version"], timeout=_GIT_SECONDS).output).strip()
    if _major_and_minor(version) < _major_and_minor(MINIMUM_VERSION):
        detail = f"{short_path(git)} is too old or doesn't run: {version or 'no version'}"
        yield Check("git", "fail", detail, fix)
        return

    repo = Repos().of(workspace.project)
    problem = git_status.status(repo, untracked=False).problem if repo else None
    if problem:
        detail = f"uncommitted work can't be seen: {problem}"
        yield Check("git", "fail", detail, "Run `git status`, and mend what it reports.")
    else:
        yield Check("git", "ok", short_path(git))


def _major_and_minor(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:2]]


def _store(_: Workspace) -> Iterator[Check]:
    """Check that CPO can write its own folder, and that nobody else can read it."""
    store = places.store()
    places.make_folder(store)
    test_file = places.store("doctor")
    files.write_atomically(test_file, b"room")
    files.remove(test_file)
    shown = short_path(store)
    if os.stat(store).st_mode & 0o077 and sys.platform != "win32":  # where modes mean nothing
        yield Check("store", "warning", f"others can list {shown}", f"Run `chmod 700 {shown}`.")
    else:
        yield Check("store", "ok", f"trust, state and the log are in {shown}")


def _policies(workspace: Workspace) -> Iterator[Check]:
    rules = workspace.rules
    fix = "Run `cpo check`."
    if rules.faults:
        yield Check("policies", "fail", faults.as_text_lines(rules.faults[:3]), fix)
    elif rules.warnings:
        yield Check("policies", "warning", faults.as_text_lines(rules.warnings[:3]), fix)
    elif not rules.policies:
        yield Check("policies", "warning", "none is in force", "See `cpo list` and `cpo enable`.")
    else:
        detail = f"{len(rules.policies)} in force in {short_path(workspace.project)}"
        if fails_open(rules):
            detail += "; failures are let pass"
        yield Check("policies", "ok", detail)


def _trust(workspace: Workspace) -> Iterator[Check]:
    skipped = workspace.rules.untrusted
    if skipped:
        fix = "Review it with `cpo trust --show`, then run `cpo trust`."
        yield Check("trust", "fail", f"skipped: {'; '.join(skipped)}", fix)
    else:
        yield Check("trust", "ok", "nothing is skipped for want of it")


def _probe(_: Workspace) -> Iterator[Check]:
    with probing(own_launch()) as probe:
        probe.refuses()
        yield Check("probe", "ok", "the launcher refused one call and passed another")
        if folder.HAS_WORKERS:
            yield _check_worker(probe)


def _check_worker(probe: Probe) -> Check:
    if os.environ.get("CPO_WORKER") == "0":
        return Check("worker", "warning", "off, so hooks are slower", "Unset CPO_WORKER.")
    try:
        seconds = probe.warm_seconds()
    except CpoError as error:
        fix = f"Keep {short_path(places.data('run'))} yours, on a disk that has FIFOs."
        return Check("worker", "warning", str(error), fix)
    return Check("worker", "ok", f"answered in {seconds * 1000:.0f} ms")


# In the order of the report.
EXAMINATIONS: dict[str, Examination] = {
    "python": _python,
    "runtime": _runtime,
    "shfmt": _shfmt,
    "git": _git,
    "store": _store,
    registry.DEFAULT.name: _default_agent,
    **{setup.host.name: partial(_other_agent, setup) for setup in registry.other_setups()},
    "policies": _policies,
    "trust": _trust,
    "probe": _probe,
}
