"""The JSON between the engine and the hooks module, hooks/register.ts.

The module sends an event as Claude Code gave it, beside a command hook's common fields.
"""

import codecs
import contextlib
import os
from collections import Counter
from typing import Any

import msgspec
from msgspec import Struct

from cpo_plugin.engine.decision import Decision, Verdict
from cpo_plugin.engine.on_error import fails_open
from cpo_plugin.events import KINDS
from cpo_plugin.events.fields import camel
from cpo_plugin.events.model import Kind
from cpo_plugin.policy.model import Condition, Policy, Rulebook, Test
from cpo_plugin.policy.operators import listed
from cpo_plugin.policy.sources import TICK_NS, Found
from cpo_plugin.system import places
from cpo_plugin.system.files import within

# As in register.ts. An older Claude Code runs the command hooks alone.
MINIMUM_VERSION = (2, 1, 327)

_UNSETTLED = -1.0
_MAX_COMPARED_BYTES = 2**16
_FIXED_VALUES = ("data", "options", "rules")


class Reply(Struct, omit_defaults=True):
    verdict: Verdict = "pass"
    reason: str = ""
    context: str = ""
    message: str = ""
    notification: str = ""
    replaced: dict[int, str] = {}
    appended: str = ""
    # A failure may pass, so the module doesn't keep this reply.
    failed: bool = False


class Watch(Struct):
    # The tools, sections, agents or skills that policies can match. None for any.
    names: list[str] | None
    # Whether the first reply stands for the same input, until a policy file changes.
    steady: bool


class WatchList(Struct, rename="camel"):
    """What lets the module pass over an event without starting a process."""

    events: dict[str, Watch]
    # The list holds while each file has this mtime, in milliseconds. None if it is absent.
    files: dict[str, float | None]
    fails_open: bool
    # A change can keep an mtime, as under Nix. So these files are compared by their text instead,
    texts: dict[str, str]
    # and these folders must also hold this many bundles.
    bundle_counts: dict[str, int]


def own_fields(fields: dict[str, Any]) -> dict[str, Any]:
    """Usage comes in the API's snake_case."""
    if isinstance(usage := fields.get("usage"), dict):
        return fields | {"usage": {camel(k): v for k, v in usage.items() if v is not None}}
    return fields


def encode(decision: Decision, kind: Kind) -> bytes:
    verdict, reason, message = decision.verdict, decision.reason, decision.message
    # Only a failure refuses where no policy can, and the user is the one to tell. Nobody reads
    # the reason for hiding a subagent type, so there too.
    failed = decision.failed
    if verdict == "deny" and ("deny" not in kind.carries or (kind.gate == "offer" and failed)):
        message = f"{reason}\n{message}".strip()
    if verdict not in kind.carries:
        verdict, reason = "pass", ""
    reply = Reply(
        verdict,
        reason,
        decision.context,
        message,
        decision.notification,
        decision.replaced,
        decision.appended,
        failed,
    )
    return b"" if reply == Reply() else msgspec.json.encode(reply) + b"\n"


def watch_list(rules: Rulebook, found: Found) -> bytes:
    events = {}
    for kind in KINDS.values():
        if kind.in_module and (policies := [p for p in rules.policies if kind.name in p.events]):
            names = [_names(policy.when, kind) for policy in policies]
            events[kind.name] = Watch(_union(names), _is_steady(kind, policies))
    watched = WatchList(
        events, _files(found), fails_open(rules), _texts(found), bundle_counts(found)
    )
    return msgspec.json.encode(watched) + b"\n"


def bundle_counts(found: Found) -> dict[str, int]:
    """How many bundles each policies folder held. The shipped one changes only with the plugin."""
    counts = Counter(os.path.dirname(s.path) for s in found.sources if s.role == "bundle")
    return {
        folder: counts[folder]
        for folder in found.looked_at
        if os.path.basename(folder) == "policies"
        and folder != f"{places.PLUGIN_ROOT}/policies"
        and os.path.isdir(folder)
    }


def _texts(found: Found) -> dict[str, str]:
    """Each small file's text, where the host is sure to decode it as we do."""
    texts = {}
    for source in found.sources:
        content = source.content
        if source.layer == "shipped" or content is None or len(content) > _MAX_COMPARED_BYTES:
            continue
        if not content.startswith(codecs.BOM_UTF8):
            with contextlib.suppress(UnicodeDecodeError):
                texts[source.path] = content.decode()
    return texts


def _files(found: Found) -> dict[str, float | None]:
    """Each costs the module a call on every event. So the shipped bundles, which change only with
    the plugin, are left out, and a missing folder stands for all that would be in it."""
    files = {
        path: _stamp(mtime, found.started_ns)
        for path, mtime in found.looked_at.items()
        if not within(path, f"{places.PLUGIN_ROOT}/policies")
    }
    absent = Counter(os.path.dirname(path) for path, mtime in files.items() if mtime is None)
    missing = [folder for folder, n in absent.items() if n > 1 and not os.path.exists(folder)]
    kept = {path: mtime for path, mtime in files.items() if os.path.dirname(path) not in missing}
    return kept | dict.fromkeys(missing)


def _stamp(mtime_ns: int | None, read_ns: int) -> float | None:
    """A file that was read in the tick of its last change can change again with the same mtime."""
    if mtime_ns is None:
        return None
    return _UNSETTLED if abs(read_ns - mtime_ns) < TICK_NS else mtime_ns / 1e6


def _is_steady(kind: Kind, policies: list[Policy]) -> bool:
    """Text at the head of every request must not vary, or no request hits the prompt cache."""
    if kind.gate == "text":
        return kind.name != "skill.prompt"
    reads = (path for policy in policies for path in policy.reads)
    return kind.gate == "offer" and all(path.startswith(_FIXED_VALUES) for path in reads)


def _names(condition: Condition, kind: Kind) -> list[str] | None:
    """The only names for which the condition can hold. None if it doesn't list them."""
    if isinstance(condition, Test):
        naming = (f"data.{kind.named_by}", *(["data.toolName"] if kind.has_commands else []))
        literal = condition.operator in ("eq", "in") and not condition.operand_path
        return listed(condition.operand) if literal and condition.path in naming else None
    parts = [_names(member, kind) for member in condition.members]
    if condition.mode == "all":
        return next((part for part in parts if part is not None), None)
    return _union(parts) if condition.mode == "any" else None


def _union(parts: list[list[str] | None]) -> list[str] | None:
    return None if None in parts else [name for part in parts for name in part or ()]
