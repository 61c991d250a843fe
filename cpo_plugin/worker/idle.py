"""A shell script that lets the launcher pass over unwatched hooks without any Python."""

import os
import shlex

import cpo_plugin
from cpo_plugin.engine.watching import watched_events
from cpo_plugin.host.claude.payload import BY_HOOK
from cpo_plugin.host.claude.watch_list import bundle_counts, watch_list
from cpo_plugin.policy.model import Rulebook
from cpo_plugin.policy.sources import TICK_NS, Found
from cpo_plugin.system import files

_DECIDING_VARIABLES = (
    "CLAUDE_PROJECT_DIR",
    "HOME",
    "CLAUDE_CONFIG_DIR",
    "CLAUDE_CODE_MANAGED_SETTINGS_PATH",
)
_FREQUENT_HOOKS = ("MessageDisplay", "PostToolUse", "PostToolUseFailure", "PostToolBatch")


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
        f"case $_hook in {'|'.join(idle)}) ;; *) false ;; esac",
        f"_taken=at.{taken}",
        f'[ "$_root" = {shlex.quote(root)} ]',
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
        *_content_checks(found),
    ]
    # One check a statement, so the shell stops reading at the first that fails. Only the last
    # line can succeed, so a script cut short claims nothing.
    script = (
        "".join(f"if {check}; then false; else return 1; fi\n" for check in checks) + "return 0\n"
    )
    files.write_atomically(f"{run}/idle", os.fsencode(script))
    for name in present - twins.keys():
        files.remove(f"{run}/{name}")


def _content_checks(found: Found) -> list[str]:
    """Checks that see a change which kept the mtime, as Nix, `rsync -t` and `tar` make them.

    The shipped bundles are left out, since they change only with the plugin.
    """
    counts = bundle_counts(found)
    checks = [f"has_bundles {shlex.quote(folder)} {count}" for folder, count in counts.items()]
    sources = [s for s in found.sources if s.layer != "shipped" and s.role != "stray"]
    if not sources:
        return checks
    text = b"".join(source.content or b"" for source in sources)
    if any(source.content is None for source in sources) or b"\0" in text:
        return ["false"]
    # A shell drops the last newlines of what it reads from a command.
    words = [os.fsdecode(text.rstrip(b"\n")), *(source.path for source in sources)]
    has_text = f"has_text {shlex.join(words)}"
    # Reading the files costs a process. The frequent hooks pay it only where a tool has set an
    # mtime, to a whole second; otherwise the next prompt or stop notices for them.
    if all((found.looked_at.get(source.path) or 0) % 10**9 for source in sources):
        has_text = f"case $_hook in {'|'.join(_FREQUENT_HOOKS)}) ;; *) {has_text} ;; esac"
    return [*checks, has_text]
