"""Finds the secrets in the scripts that a shell command runs.

The shell analysis follows `source local.sh`, so what that file assigns can turn up in any later
word or path, where an untrusted policy could test it.
"""

import re
from collections.abc import Callable

from cpo_plugin.events.call import Call
from cpo_plugin.paths.pure import is_bare_name, join
from cpo_plugin.paths.spelling import real_path
from cpo_plugin.shell.model import Access, with_recipes
from cpo_plugin.system import files

_MAX_SCRIPT_BYTES = 2**20
# The programs whose script the shell analysis follows.
_SCRIPT_RUNNER = r"source|\.|\w*sh|python[\d.]*|node|ruby|perl"
# The value in `NAME=value`, if it is literal and long enough to be a secret.
_ASSIGNED_VALUE = r"""\w=["']?([^\s"'$/]{8,})"""


def secrets_of_scripts(call: Call, is_private: Callable[[str], bool]) -> list[str]:
    """List the secrets in the call's scripts, longest first, less those in the command itself."""
    found = set()
    for script in _scripts_run_by(call):
        found |= _secrets_in(script, call, is_private)
    command = call.shell_text or ""
    unseen = [secret for secret in found if secret not in command]
    return sorted(unseen, key=len, reverse=True)


def reads_of(call: Call) -> list[Access]:
    """List the reads of files by the call's shell command."""
    if call.script is None:
        return []
    effects = call.script.effects + call.script.recipe_effects
    accesses = (effect for effect in effects if isinstance(effect, Access))
    return [access for access in accesses if access.operation is None]


def _scripts_run_by(call: Call) -> set[str]:
    """Return the files that the command gives to an interpreter, or starts by their path."""
    if call.script is None:
        return set()
    paths = {read.path for read in reads_of(call) if re.fullmatch(_SCRIPT_RUNNER, read.via)}
    for command in with_recipes(call.script.commands):
        if not is_bare_name(command.invoked) and command.cwd:
            paths.add(real_path(join(command.cwd, command.invoked)))
    return paths


def _secrets_in(script: str, call: Call, is_private: Callable[[str], bool]) -> set[str]:
    """Find one script's secrets. In a private file, every long assigned value counts as one."""
    from cpo_plugin.secrets.records import literal_secrets_in  # late: most policies are trusted

    try:
        text = files.read_text(script, _MAX_SCRIPT_BYTES) or ""
    except (files.TooLarge, OSError):
        return set()  # The analysis could not read it either.
    is_binary = "\0" in text
    if is_binary:
        return set()
    secrets = literal_secrets_in(text, call.secrets)
    other_values = set(re.findall(_ASSIGNED_VALUE, text)) - secrets
    if other_values and is_private(script):
        secrets |= other_values
    return secrets
