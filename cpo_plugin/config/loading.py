"""Loads the policies in force: from memory or the disk cache if no file has changed."""

import contextlib
import os
import zlib

from msgspec import Struct

from cpo_plugin.config.trust.records import main_checkout
from cpo_plugin.language.globs import DiskFacts
from cpo_plugin.language.model import PolicyFile, Rulebook
from cpo_plugin.system import cache_file, files, loaded_code, places
from cpo_plugin.system.environment import Environment

_MAX_PROJECTS_IN_MEMORY = 4


class _Cached(Struct):
    """A rulebook, with all that it was made from."""

    # An update in place may compile the same files differently.
    code: loaded_code.Stamps
    # The copy of CPO, the project and the home folder.
    context: list[str]
    # Whole files: comparing them costs less than hashing, and can't collide.
    files: list[PolicyFile]
    disk: DiskFacts
    rules: Rulebook

    def is_current(self, context: list[str], policy_files: list[PolicyFile]) -> bool:
        """Whether compiling again would give the same rules."""
        return self.context == context and self.files == policy_files and self.disk.still_hold()


_in_memory: dict[str, _Cached] = {}


def load(project: str, policy_files: list[PolicyFile], environment: Environment) -> Rulebook:
    """Return the rules that these files give for a project."""
    context = [places.PLUGIN_ROOT, project, environment.home]
    if any(file.layer == "project" for file in policy_files):
        context.append(main_checkout(project, environment))

    cached = _in_memory.get(project)
    if cached and cached.is_current(context, policy_files):
        return cached.rules

    file_name = f"{zlib.crc32(os.fsencode(project)):08x}"
    path = places.data("cache", file_name, environment=environment)
    cached = _read_cache(path)
    if cached is None or not cached.is_current(context, policy_files):
        rules = _compile(project, policy_files, environment)
        cached = _Cached(
            loaded_code.stamps(), context, policy_files, _disk_facts(rules, project), rules
        )
        cache_file.write(path, cached, environment=environment)

    if len(_in_memory) >= _MAX_PROJECTS_IN_MEMORY:
        _in_memory.clear()
    _in_memory[project] = cached
    return cached.rules


def _compile(project: str, policy_files: list[PolicyFile], environment: Environment) -> Rulebook:
    # Imported late: a hook that finds the cache current needs neither the compiler nor tomllib.
    from cpo_plugin.config.layers import assemble
    from cpo_plugin.config.pinned import store
    from cpo_plugin.config.trust.project import ProjectTrust

    rules = assemble(project, policy_files, environment=environment)
    # What is in force now must still be known after the next pull has changed it.
    with contextlib.suppress(OSError, files.TooLarge):
        ProjectTrust(project, environment).keep_texts(policy_files)
        for pin in rules.pins:
            store.remember(pin, environment)
    return rules


def _disk_facts(rules: Rulebook, project: str) -> DiskFacts:
    facts = DiskFacts()
    for policy in rules.policies:
        for glob in (policy.paths or []) + policy.exclude:
            if glob.base == "root":
                facts.note(glob.pattern, policy.folder or project)
    for exception in rules.exceptions:
        for glob in exception.globs:
            if glob.base == "root":
                facts.note(glob.pattern, exception.folder)
    return facts


def _read_cache(path: str) -> _Cached | None:
    """Return what the cache file holds, or None if it is missing, damaged or from other code."""
    cached = cache_file.read(path, _Cached)
    if cached is None or not loaded_code.is_unchanged(cached.code):
        return None
    return cached
