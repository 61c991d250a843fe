"""While a bundle or a cpo.toml is invalid: refuse tool calls, but leave the way to mend it."""

import os

from cpo_plugin.engine.decision import Finding
from cpo_plugin.engine.on_error import fails_open
from cpo_plugin.events.call import Call
from cpo_plugin.policy.model import Rulebook
from cpo_plugin.shell.model import Access, Command
from cpo_plugin.system.spelling import real_path

MAX_FAULTS_SHOWN = 5
_FILE_TOOLS = frozenset({"cat", "cd", "echo", "grep", "head", "nl", "printf", "sed", "tail", "tee"})
_CPO_REPORTS = ("check", "doctor")
# A broken file is most often a merge conflict. These show one, end it, or settle one file.
_GIT_REPORTS = frozenset({"status", "diff", "log", "show", "ls-files", "rev-parse", "blame"})
_GIT_SEQUENCES = frozenset({"merge", "rebase", "cherry-pick", "revert", "am"})
_GIT_ON_FILES = frozenset({"add", "checkout", "restore", "rm"})
_GIT_ENDINGS = (["--abort"], ["--quit"], ["--skip"])
_GIT_SIDE_EFFECTS = ("--output", "--ext-diff", "--no-index", "--pathspec-from-file")


def findings_for(call: Call, rules: Rulebook) -> list[Finding]:
    faults = [str(fault) for fault in rules.faults[:MAX_FAULTS_SHOWN]]
    listing = "\n".join(faults)
    if fails_open(rules):
        return [Finding("error", listing, failure=True)]
    if call.kind.name in ("session.start", "turn.prompt"):
        return [Finding("message", f"CPO refuses tool calls until this is mended:\n{listing}")]
    if call.kind.name not in ("tool.call", "skill.shell") or _repairs(call, rules):
        return []
    way_out = (
        "Until it is mended, only these are let through: reading, editing or restoring that file,"
        " `cpo check`, `git status`, `git diff`, and `--abort` of a merge or rebase."
    )
    return [Finding("deny", f"A policy file is invalid:\n{listing}\n{way_out}", failure=True)]


def _repairs(call: Call, rules: Rulebook) -> bool:
    """Whether the call only helps to mend the fault. The sound policies still judge it."""
    broken = {real_path(fault.file) for fault in rules.faults}
    script = call.script
    if script is None:
        return any(event.path in broken and event.name.startswith("file.") for event in call.events)
    helpers = [command for command in script.commands if _is_way_out(command, broken)]
    if not script.complete or not (helpers or script.effects):
        return False
    for command in script.commands:
        if command not in helpers and (command.invoked not in _FILE_TOOLS or command.unknown):
            return False
    return all(
        isinstance(effect, Access)
        and (effect.path in broken or (effect.command in helpers and effect.via.startswith("git")))
        for effect in script.effects
    )


def _is_way_out(command: Command, broken: set[str]) -> bool:
    if command.program == "cpo":
        return bool(command.words) and command.words[0] in _CPO_REPORTS
    if command.program != "git" or command.unknown or command.env:
        return False
    folder, args = command.cwd or "", list(command.args)
    while args[:1] in (["-C"], ["--no-pager"]):
        if args.pop(0) == "-C" and args:
            folder = os.path.join(folder, args.pop(0))
    if not args or any(arg.startswith(_GIT_SIDE_EFFECTS) for arg in args):
        return False
    action, *rest = args
    if action in _GIT_SEQUENCES:
        return rest in _GIT_ENDINGS
    if action in _GIT_ON_FILES:
        return _names_only(broken, rest, folder)
    return action in _GIT_REPORTS or args == ["reset", "--merge"]


def _names_only(broken: set[str], args: list[str], folder: str) -> bool:
    """Whether the paths among git's arguments are all broken files. A revision may come first."""
    if "--" in args:
        names = args[args.index("--") + 1 :]
    else:
        names = [arg for arg in args if not arg.startswith("-") and arg != "HEAD"]
    return bool(names) and all(real_path(os.path.join(folder, name)) in broken for name in names)
