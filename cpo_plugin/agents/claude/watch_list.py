"""The list by which the hooks module passes over an event without starting a process.

A command hook comes just before each of the module's events, and brings the list up to date. So
the module reads this one file, however many policy files there are.
"""

import os
import zlib

import msgspec
from msgspec import Struct

from cpo_plugin.config.discovery import Found
from cpo_plugin.engine.on_error import fails_open
from cpo_plugin.engine.watching import Watch, watched_events
from cpo_plugin.events import KINDS
from cpo_plugin.language.model import Rulebook
from cpo_plugin.system.environment import Environment


class WatchList(Struct, rename="camel"):
    """The watched events."""

    events: dict[str, Watch]
    fails_open: bool
    # Changes when a policy file does, which ends the reuse of steady replies.
    edition: int


def watch_list(rules: Rulebook, found: Found, environment: Environment) -> bytes:
    """Encode the WatchList for the policies in force."""
    events = watched_events(rules)
    watched = WatchList(
        events={name: watch for name, watch in events.items() if KINDS[name].in_module},
        fails_open=fails_open(rules, environment),
        edition=_edition(found),
    )
    return msgspec.json.encode(watched) + b"\n"


def _edition(found: Found) -> int:
    """Sum up the policy files. The shipped ones change only with the plugin."""
    own = [source for source in found.files if source.layer != "shipped"]
    return zlib.crc32(b"\0".join(os.fsencode(it.path) + (it.content or b"") for it in own))
