"""The policies in force now: from memory or the disk cache if no file has changed."""

import contextlib
import os
import zlib
from functools import cache

import msgspec
from msgspec import Struct

from cpo_plugin.policy import trust
from cpo_plugin.policy.globs import disk_facts
from cpo_plugin.policy.model import Rulebook, Source
from cpo_plugin.system import files, places
from cpo_plugin.system.environment import PROCESS, Environment

_KEPT_IN_MEMORY = 4


class _Cached(Struct):
    """Holds the sources whole: comparing them costs less than hashing and can't collide."""

    context: list[str]
    sources: list[Source]
    rules: Rulebook
    # Each pattern from `/`, its policy's folder, and what the disk said of it when it was compiled.
    facts: set[tuple[str, str, str]]

    def is_current(self, context: list[str], sources: list[Source]) -> bool:
        if self.context != context or self.sources != sources:
            return False
        return all(disk_facts(pattern, folder) == facts for pattern, folder, facts in self.facts)


_loaded: dict[str, _Cached] = {}


def load(project: str, sources: list[Source], environment: Environment = PROCESS) -> Rulebook:
    context = [_code_stamp(), project, places.home()]
    if any(source.layer == "project" for source in sources):
        context.append(trust.main_checkout(project))
    cached = _loaded.get(project)
    if not (cached and cached.is_current(context, sources)):
        if len(_loaded) >= _KEPT_IN_MEMORY:
            _loaded.clear()
        cached = _loaded[project] = _from_disk(project, context, sources)
    return cached.rules


def _from_disk(project: str, context: list[str], sources: list[Source]) -> _Cached:
    path = places.data("cache", f"{zlib.crc32(os.fsencode(project)):08x}")
    with contextlib.suppress(OSError, files.TooLarge, msgspec.DecodeError, UnicodeError):
        stored = files.read_bytes(path, 64 * 2**20) or b""
        if stored[:4] == _checksum(stored[4:]):
            cached = msgspec.msgpack.decode(stored[4:], type=_Cached)
            if cached.is_current(context, sources):
                return cached
    from cpo_plugin.policy.layers import assemble

    rules = assemble(project, sources)
    patterns = {
        (glob.pattern, policy.folder or project)
        for policy in rules.policies
        for glob in (*(policy.paths or ()), *policy.exclude)
        if glob.base == "root"
    }
    facts = {(pattern, folder, disk_facts(pattern, folder)) for pattern, folder in patterns}
    cached = _Cached(context, sources, rules, facts)
    with contextlib.suppress(OSError, UnicodeError, OverflowError):
        body = msgspec.msgpack.encode(cached)
        files.make_private_folder(os.path.dirname(path))
        files.write_atomically(path, _checksum(body) + body)
    return cached


def _checksum(body: bytes) -> bytes:
    return zlib.crc32(body).to_bytes(4, "big")


@cache
def _code_stamp() -> str:
    """An update in place may compile the same files differently."""
    here = os.path.dirname(__file__)
    folders = (here, f"{here}/values", f"{here}/../events", f"{here}/../shell", f"{here}/../system")
    entries = (entry for folder in folders for entry in os.scandir(folder))
    return f"{here}:{sum(e.stat().st_mtime_ns for e in entries if e.name.endswith('.py'))}"
