"""`cpo doctor`: check the installation from end to end."""

import importlib.util
import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator

import click

from cpo_plugin import __version__
from cpo_plugin.cli import faults, output, registering
from cpo_plugin.cli.diagnostics import claude_code
from cpo_plugin.cli.diagnostics.claude_code import Check
from cpo_plugin.cli.diagnostics.probe import probing
from cpo_plugin.cli.workspace import Workspace
from cpo_plugin.engine.on_error import fails_open
from cpo_plugin.shell.analyze import analyze
from cpo_plugin.system import files, git_status, places
from cpo_plugin.system.errors import CpoError, describe
from cpo_plugin.system.git import MINIMUM_VERSION, Repos

_PACKAGES = ("msgspec", "pathspec", "tomlkit")
_POWERSHELL_PACKAGES = ("tree_sitter", "tree_sitter_powershell")


@click.command("doctor")
@output.json_option
def command(as_json: bool) -> None:
    """Check the installation end to end, and give each fix.

    It fires real hooks through the launcher, in a scratch project. Exits 1 if a check fails.
    """
    workspace, checks = Workspace(), list[Check]()
    for name, examine in _EXAMINATIONS.items():
        for check in _guarded(name, examine, workspace):
            checks.append(check)
            if not as_json:
                _show(check)
    failed = sum(check.status == "fail" for check in checks)
    if as_json:
        output.print_json({"ok": not failed, "version": __version__, "checks": checks})
    else:
        verdict = f"{output.count(failed, 'check')} failed." if failed else "CPO is working."
        output.say(f"\n{verdict}", style="fail" if failed else "ok")
    raise click.exceptions.Exit(bool(failed))


Examination = Callable[[Workspace], Iterator[Check]]


def _guarded(name: str, examine: Examination, workspace: Workspace) -> Iterator[Check]:
    """One check that can't be made must not hide the others."""
    try:
        yield from examine(workspace)
    except OSError as error:
        yield Check(name, "fail", describe(error), "Check that path's permissions, and the disk.")
    except CpoError as error:
        yield Check(name, "fail", describe(error), _reinstall())


def _show(check: Check) -> None:
    output.row([(check.status, 7, check.status), (check.name, 12, "")], check.detail)
    if check.fix:
        output.row([("", 7, ""), ("", 12, "")], f"Fix: {check.fix}")


def _reinstall() -> str:
    if registering.own_launch().python:
        return f"Reinstall CPO into {output.short_path(sys.prefix)}, then run `cpo install`."
    return f"Delete {output.short_path(places.data('runtime'))}. The next hook installs it afresh."


def _python(_: Workspace) -> Iterator[Check]:
    yield Check(
        "python", "ok", f"{platform.python_version()} at {output.short_path(sys.executable)}"
    )


def _runtime(_: Workspace) -> Iterator[Check]:
    if missing := [name for name in _PACKAGES if not importlib.util.find_spec(name)]:
        raise CpoError(f"these packages are missing: {', '.join(missing)}")
    yield Check("runtime", "ok", f"CPO {__version__} at {output.short_path(places.PLUGIN_ROOT)}")
    if not all(map(importlib.util.find_spec, _POWERSHELL_PACKAGES)):
        detail = "its parser is not installed, so PowerShell commands can't be checked"
        yield Check("powershell", "warning", detail, "Use a Python that has tree-sitter wheels.")


def _shfmt(workspace: Workspace) -> Iterator[Check]:
    script = analyze("true | wc -l", cwd=workspace.project, env=os.environ, repos=Repos())
    if [each.program for each in script.commands] != ["true", "wc"]:
        raise CpoError("it misreads a simple pipeline")
    yield Check("shfmt", "ok", "parses shell text")


def _git(workspace: Workspace) -> Iterator[Check]:
    git = shutil.which("git")
    fix = f"Install git {MINIMUM_VERSION} or later."
    if git is None:
        yield Check("git", "warning", "not on the PATH, so git facts are missing", fix)
        return
    said = subprocess.run([git, "--version"], capture_output=True, text=True).stdout
    repo = Repos().of(workspace.project)
    if _release(said) < _release(MINIMUM_VERSION):
        detail = (
            f"{output.short_path(git)} is too old or doesn't run: {said.strip() or 'no version'}"
        )
        yield Check("git", "fail", detail, fix)
    elif repo and (problem := git_status.status(repo, untracked=False).problem):
        detail = f"uncommitted work can't be seen: {problem}"
        yield Check("git", "fail", detail, "Run `git status`, and mend what it reports.")
    else:
        yield Check("git", "ok", output.short_path(git))


def _release(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", text)[:2]]


def _store(_: Workspace) -> Iterator[Check]:
    files.make_private_folder(places.store())
    files.write_atomically(trial := places.store("doctor"), b"room")
    files.remove(trial)
    if os.stat(places.store()).st_mode & 0o077:
        where = output.short_path(places.store())
        yield Check("store", "warning", f"others can list {where}", f"Run `chmod 700 {where}`.")
        return
    yield Check(
        "store", "ok", f"trust, state and the log are in {output.short_path(places.store())}"
    )


def _policies(workspace: Workspace) -> Iterator[Check]:
    rules = workspace.rules
    if found := rules.faults or rules.warnings:
        detail = faults.as_text_lines(found[:3])
        yield Check("policies", "fail" if rules.faults else "warning", detail, "Run `cpo check`.")
    elif not rules.policies:
        yield Check("policies", "warning", "none is in force", "See `cpo list` and `cpo enable`.")
    else:
        mode = "; failures are let pass" if fails_open(rules) else ""
        where = output.short_path(workspace.project)
        yield Check("policies", "ok", f"{len(rules.policies)} in force in {where}{mode}")


def _trust(workspace: Workspace) -> Iterator[Check]:
    if skipped := workspace.rules.untrusted:
        fix = "Read the project's policy files, then run `cpo trust`."
        yield Check("trust", "fail", f"skipped: {'; '.join(skipped)}", fix)
    else:
        yield Check("trust", "ok", "nothing is skipped for want of it")


def _probe(_: Workspace) -> Iterator[Check]:
    with probing(registering.own_launch()) as probe:
        probe.refuses()
        yield Check("probe", "ok", "the launcher refused one call and passed another")
        if os.environ.get("CPO_WORKER") == "0":
            yield Check("worker", "warning", "off, so hooks are slower", "Unset CPO_WORKER.")
            return
        try:
            yield Check("worker", "ok", f"answered in {probe.warm_seconds() * 1000:.0f} ms")
        except CpoError as error:
            fix = f"Keep {output.short_path(places.data('run'))} yours, on a disk that has FIFOs."
            yield Check("worker", "warning", str(error), fix)


_EXAMINATIONS: dict[str, Examination] = {
    "python": _python,
    "runtime": _runtime,
    "shfmt": _shfmt,
    "git": _git,
    "store": _store,
    "claude": claude_code.examine,
    "policies": _policies,
    "trust": _trust,
    "probe": _probe,
}
