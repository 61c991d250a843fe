"""What `cpo add`, `update` and `sync` share: fetching at a terminal, and saying what changed."""

import os
import time
from typing import Any

from msgspec import Struct

from cpo_plugin.cli import faults, output
from cpo_plugin.cli.workspace import Workspace
from cpo_plugin.config.pinned import fetching, store, urls
from cpo_plugin.config.trust import digest
from cpo_plugin.git.fetch import FetchLimits
from cpo_plugin.language.bundle import BundleDocument
from cpo_plugin.language.document import unknown
from cpo_plugin.language.model import Pin
from cpo_plugin.paths.pure import absolute
from cpo_plugin.system import display
from cpo_plugin.system.environment import PROCESS
from cpo_plugin.system.errors import CpoError

FETCH_SECONDS = 120


class PinChange(Struct):
    """A pin that was written, and the policies and options that differ from the old one's."""

    name: str
    git: str
    rev: str
    commit: str
    previous: str
    file: str
    added: list[str]
    changed: list[str]
    removed: list[str]


def checked_url(given: str) -> str:
    """Return a source's URL as the user typed it, but a folder's path made absolute."""
    url = absolute(given) if os.path.exists(given) else given
    mistake = urls.mistake(url)
    if mistake:
        raise output.Misuse(mistake)
    return url


def chosen(pins: list[Pin], name: str | None, user: bool) -> list[Pin]:
    """Return the pins of this name, or of any, that the user may edit. Fail if there is none."""
    named = [pin for pin in pins if name in (None, pin.name)]
    if name and not named:
        raise unknown("source", name, (pin.name for pin in pins))
    layers = ("user",) if user else ("user", "project")
    own = [pin for pin in named if pin.layer in layers]
    if own:
        return own
    if named and not user:
        raise output.Failure(f"only your administrator can change the pins in {named[0].file}.")
    raise output.Failure("there is no such source. `cpo add URL` adds one.")


def _limits() -> FetchLimits:
    """Return how long one fetch may take. Git may ask for a password only at a terminal."""
    return FetchLimits(time.monotonic() + FETCH_SECONDS, may_prompt=output.is_interactive())


def fetch(name: str, git: str, revision: str) -> str:
    """Fetch a revision and return its commit, or fail with the cause."""
    try:
        return fetching.fetch(git, revision, _limits(), PROCESS)
    except CpoError as error:
        cause = str(error).removesuffix(".")
        raise output.Failure(f'the source "{name}": {cause}.\nIts pin was not changed.') from None


def sync(pins: list[Pin], from_any_branch: bool = False) -> list[str]:
    """Fetch the pins that are missing or damaged, and return a line for each failure."""
    failures: dict[Pin, str] = {}
    for pin in pins:
        failures |= fetching.sync([pin], _limits(), PROCESS, from_any_branch)
    return [
        f'the source "{pin.name}": {cause.removesuffix(".")}.' for pin, cause in failures.items()
    ]


def change(old: Pin | None, file: str, name: str) -> PinChange:
    """Compare the pin that a file has now with the one that it had."""
    new = next(pin for pin in Workspace().rules.pins if (pin.file, pin.name) == (file, name))
    store.remember(new, PROCESS, is_told=True)
    before = _parts(old) if old else {}
    after = _parts(new)
    return PinChange(
        name=name,
        git=new.git,
        rev=new.rev,
        commit=new.commit,
        previous=old.commit if old else "",
        file=file,
        added=[part for part in after if part not in before],
        changed=[part for part in after if part in before and after[part] != before[part]],
        removed=[part for part in before if part not in after],
    )


def report(changes: list[PinChange], as_json: bool) -> None:
    """Print the changes, and what now waits for trust."""
    untrusted = Workspace().rules.untrusted
    if as_json:
        output.print_json({"sources": changes, "untrusted": untrusted})
        return
    for each in changes:
        at = f"{each.commit[:9]} ({each.rev or 'the default branch'})"
        if each.commit == each.previous:
            output.say(f"{each.name} stays at {at}.")
            continue
        output.say(f"Pinned {each.name} at {at} in {display.short_path(each.file)}.")
        words = {"added": each.added, "changed": each.changed, "removed": each.removed}
        output.table([(word, part) for word, parts in words.items() for part in parts], indent=2)
    faults.show_untrusted(untrusted)
    if untrusted and changes:
        output.say(f"To trust all that it publishes: `cpo trust --source {changes[0].git}`")


def _parts(pin: Pin) -> dict[str, Any]:
    """Return each policy, option and shared value of a pin's bundles, by name."""
    parts = {}
    for file in store.bundles(pin, PROCESS):
        document = BundleDocument(file)
        header = document.header
        for policy_id, table in zip(document.ids, header.policy, strict=True):
            parts[policy_id] = (digest.without_prose(table), header.enabled, header.scan)
        for name, value in header.options.items():
            parts[f"option {name} of {document.name}"] = value
        for name, value in header.let.items():
            parts[f"let {name} of {document.name}"] = value
    return parts
