"""The list by which the hooks module passes over an event without starting a process."""

import codecs
import contextlib
import os
from collections import Counter

import msgspec
from msgspec import Struct

from cpo_plugin.engine.on_error import fails_open
from cpo_plugin.events import KINDS
from cpo_plugin.events.model import Kind
from cpo_plugin.policy.model import Condition, Policy, Rulebook, Test
from cpo_plugin.policy.operators import listed
from cpo_plugin.policy.sources import TICK_NS, Found
from cpo_plugin.system import places
from cpo_plugin.system.environment import PROCESS, Environment
from cpo_plugin.system.files import within

_SHIPPED_FOLDER = f"{places.PLUGIN_ROOT}/policies"
# An mtime that no file has, so the module asks again.
_UNSETTLED = -1.0
_MAX_COMPARED_BYTES = 2**16
_FIXED_VALUES = ("data", "options", "rules")

# Tools, sections, agents or skills. None stands for any.
Names = list[str] | None


class Watch(Struct):
    """What the policies want of one event."""

    names: Names
    # Whether the first reply stands for the same input, until a policy file changes.
    steady: bool


class WatchList(Struct, rename="camel"):
    """The watched events, and how to tell that the policies have changed since."""

    events: dict[str, Watch]
    # The list holds while each file has this mtime, in milliseconds. None if it is absent.
    files: dict[str, float | None]
    fails_open: bool
    # A change can keep an mtime, as under Nix. So these files are compared by their text instead,
    texts: dict[str, str]
    # and these folders must also hold this many bundles.
    bundle_counts: dict[str, int]


def watch_list(rules: Rulebook, found: Found, environment: Environment = PROCESS) -> bytes:
    """Encode the WatchList for the policies in force."""
    watched = WatchList(
        events=_watched_events(rules),
        files=_mtimes(found),
        fails_open=fails_open(rules, environment),
        texts=_texts(found),
        bundle_counts=bundle_counts(found),
    )
    return msgspec.json.encode(watched) + b"\n"


def bundle_counts(found: Found) -> dict[str, int]:
    """Count the bundles in each policies folder. The shipped one changes only with the plugin."""
    counts = Counter(
        os.path.dirname(source.path) for source in found.sources if source.role == "bundle"
    )
    folders = [path for path in found.looked_at if os.path.basename(path) == "policies"]
    return {
        folder: counts[folder]
        for folder in folders
        if folder != _SHIPPED_FOLDER and os.path.isdir(folder)
    }


def _watched_events(rules: Rulebook) -> dict[str, Watch]:
    events = {}
    for kind in KINDS.values():
        if not kind.in_module:
            continue
        policies = [policy for policy in rules.policies if kind.name in policy.events]
        if policies:
            names = _union([_names(policy.when, kind) for policy in policies])
            events[kind.name] = Watch(names, _is_steady(kind, policies))
    return events


def _texts(found: Found) -> dict[str, str]:
    """Give each small file's text, where Claude Code is sure to decode it as we do."""
    texts = {}
    for source in found.sources:
        content = source.content
        if source.layer == "shipped" or content is None:
            continue
        if len(content) <= _MAX_COMPARED_BYTES and not content.startswith(codecs.BOM_UTF8):
            with contextlib.suppress(UnicodeDecodeError):
                texts[source.path] = content.decode()
    return texts


def _mtimes(found: Found) -> dict[str, float | None]:
    """Give the mtimes to check. They are kept few, as each costs a call on every event.

    The shipped bundles are left out, and a missing folder stands for all that would be in it.
    """
    mtimes = {
        path: _milliseconds(mtime, found.started_ns)
        for path, mtime in found.looked_at.items()
        if not within(path, _SHIPPED_FOLDER)
    }
    absent = Counter(os.path.dirname(path) for path, mtime in mtimes.items() if mtime is None)
    missing = [
        folder for folder, count in absent.items() if count > 1 and not os.path.exists(folder)
    ]
    kept = {path: mtime for path, mtime in mtimes.items() if os.path.dirname(path) not in missing}
    return kept | dict.fromkeys(missing)


def _milliseconds(mtime_ns: int | None, read_ns: int) -> float | None:
    if mtime_ns is None:
        return None
    # A file that was read in the tick of its last change can change again with the same mtime.
    if abs(read_ns - mtime_ns) < TICK_NS:
        return _UNSETTLED
    return mtime_ns / 1e6


def _is_steady(kind: Kind, policies: list[Policy]) -> bool:
    """Whether a reply may be reused. If the head of each request varied, none would be cached."""
    if kind.gate == "text":
        return kind.name != "skill.prompt"
    if kind.gate != "offer":
        return False
    return all(path.startswith(_FIXED_VALUES) for policy in policies for path in policy.reads)


def _names(condition: Condition, kind: Kind) -> Names:
    """List the only names for which the condition can hold. None if it doesn't list them."""
    if isinstance(condition, Test):
        return _names_in_test(condition, kind)
    parts = [_names(member, kind) for member in condition.members]
    if condition.mode == "all":
        return next((part for part in parts if part is not None), None)
    if condition.mode == "any":
        return _union(parts)
    return None


def _names_in_test(test: Test, kind: Kind) -> Names:
    naming_paths = [f"data.{kind.named_by}"]
    if kind.has_commands:
        naming_paths.append("data.toolName")
    if test.path in naming_paths and test.operator in ("eq", "in") and not test.operand_path:
        return listed(test.operand)
    return None


def _union(parts: list[Names]) -> Names:
    names = []
    for part in parts:
        if part is None:
            return None
        names.extend(part)
    return names
