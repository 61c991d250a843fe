"""When to look for what a shell really wrote, and at which files."""

import os

from cpo_plugin.engine.context import RunContext
from cpo_plugin.engine.plan import admits_path
from cpo_plugin.events.call import Call
from cpo_plugin.policy.globs import literal_prefix
from cpo_plugin.policy.model import Rulebook
from cpo_plugin.shell.model import Script
from cpo_plugin.system import files
from cpo_plugin.system.spelling import fold


def note_before(call: Call, rules: Rulebook) -> None:
    watch = rules.derived(_Watch)
    if watch.policies and call.script:
        from cpo_plugin.events import snapshot

        dirty_matters = watch.may_exist(call, call.script)
        project = call.session.project
        named = (os.path.join(folder or project, name) for folder, name in watch.named)
        snapshot.take(call, call.script, lambda path: watch.wants(call, path), named, dirty_matters)


def derive_after(call: Call, rules: Rulebook, context: RunContext) -> None:
    watch = rules.derived(_Watch)
    if watch.policies and call.script:
        from cpo_plugin.events import snapshot

        # A worker may yet die before it answers, and the retry would need the snapshot.
        context.afterwards.append(lambda: files.remove(snapshot.location(call)))
        snapshot.derive_changes(call, call.script, lambda path: watch.wants(call, path))


class _Watch:
    def __init__(self, rules: Rulebook) -> None:
        self.policies = [policy for policy in rules.policies if policy.sees_applied]
        globs = [glob for policy in self.policies for glob in policy.paths or ()]
        self.named = {
            (policy.folder, glob.pattern if glob.base == "root" else glob.pattern.lstrip("/"))
            for policy in self.policies
            for glob in policy.paths or ()
            if literal_prefix(glob.pattern) == glob.pattern
        }
        everywhere = any(policy.paths is None for policy in self.policies)
        # An empty needle is in every path, and an empty top stands for any.
        self._needles = {""} if everywhere else {fold(glob.needle) for glob in globs}
        from_above = any(policy.folder for policy in self.policies)
        self._tops = {""} if everywhere or from_above else set()
        for glob in globs:
            anchored = glob.base == "project" and "/" in glob.pattern.rstrip("/")
            prefix = literal_prefix(glob.pattern) if anchored else ""
            self._tops.add(fold(prefix.lstrip("/").partition("/")[0]))

    def wants(self, call: Call, path: str) -> bool:
        folded = fold(path)
        near = any(needle in folded for needle in self._needles)
        return near and any(admits_path(policy, call, path) for policy in self.policies)

    def may_exist(self, call: Call, script: Script) -> bool:
        """False if none of the project's top-level names leads to a watched file."""
        folders = {call.session.project, call.session.cwd, *(c.cwd for c in script.commands)}
        roots = {call.project_root(folder) for folder in folders if folder}
        listings = (map(fold, os.listdir(root)) for root in roots if root and os.path.isdir(root))
        try:
            return "" in self._tops or not all(map(self._tops.isdisjoint, listings))
        except OSError:
            return True
