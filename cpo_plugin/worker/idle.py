"""A shell script that lets the launcher pass over unwatched hooks without any Python."""

import os
import shlex

import cpo_plugin
from cpo_plugin.engine.watching import watched_events
from cpo_plugin.host.module import watch_list
from cpo_plugin.host.payload import BY_HOOK
from cpo_plugin.policy.model import Rulebook
from cpo_plugin.policy.sources import TICK_NS, Found
from cpo_plugin.system import files

_DECIDING_VARIABLES = (
    "CLAUDE_PROJECT_DIR",
    "HOME",
    "CLAUDE_CONFIG_DIR",
    "CLAUDE_CODE_MANAGED_SETTINGS_PATH",
)


def write_watch_list(run: str, rules: Rulebook, found: Found) -> None:
    """The like, for the hooks module."""
    files.write_atomically(f"{run}/watch.json", watch_list(rules, found))


def write_idle_list(run: str, root: str, rules: Rulebook, found: Found) -> None:
    idle = [hook for hook, kind in BY_HOOK.items() if kind.name not in watched_events(rules)]
    if not idle or not os.environ.get("CLAUDE_PROJECT_DIR"):
        return
    looked_at = found.looked_at | {cpo_plugin.__file__: os.stat(cpo_plugin.__file__).st_mtime_ns}
    taken = found.started_ns - TICK_NS
    twins = {f"at.{mtime}": mtime for mtime in (taken, *looked_at.values()) if mtime is not None}
    present = {name for name in os.listdir(run) if name.startswith("at.")}
    for name in twins.keys() - present:
        files.write_atomically(f"{run}/{name}", b"")
        os.utime(f"{run}/{name}", ns=(twins[name], twins[name]))
    checks = [
        f"case $hook in {'|'.join(idle)}) ;; *) false ;; esac",
        f"taken=at.{taken}",
        f'[ "$root" = {shlex.quote(root)} ]',
        *(
            f'[ "${{{name}-}}" = {shlex.quote(os.environ.get(name, ""))} ]'
            for name in _DECIDING_VARIABLES
        ),
        *(
            f"! [ -e {shlex.quote(path)} ]"
            if mtime is None
            else f"unchanged {shlex.quote(path)} at.{mtime}"
            for path, mtime in looked_at.items()
        ),
    ]
    # One check a statement, so the shell stops reading at the first that fails. Only the last
    # line can succeed, so a script cut short claims nothing.
    script = (
        "".join(f"if {check}; then false; else return 1; fi\n" for check in checks) + "return 0\n"
    )
    files.write_atomically(f"{run}/idle", os.fsencode(script))
    for name in present - twins.keys():
        files.remove(f"{run}/{name}")
