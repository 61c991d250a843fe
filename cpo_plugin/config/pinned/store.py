"""Keeps each fetched commit's bundles in a folder of its own, with checksums and spare texts."""

import contextlib
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from typing import Literal

import msgspec

from cpo_plugin.config import discovery
from cpo_plugin.config.strays import is_bundle
from cpo_plugin.config.trust import digest
from cpo_plugin.config.trust.records import keep_text, kept_text, sha256
from cpo_plugin.language.model import Pin, PolicyFile
from cpo_plugin.paths.walk import names_in
from cpo_plugin.system import files, places
from cpo_plugin.system.environment import Environment

_DRAFT_PREFIX = "draft-"
_ABANDONED_SECONDS = 3600


class _Manifest(msgspec.Struct):
    """What a commit's copy must hold."""

    # Each bundle's SHA-256, by its file's name.
    files: dict[str, str]
    # False if the checksums were taken from a copy that was already stored.
    from_fetch: bool
    version: Literal[1] = 1


def folder_of(url: str, commit: str, environment: Environment) -> str:
    """Return where a commit's bundles are, once it has been fetched from this URL."""
    return places.store("sources", _short_digest(url), commit, environment=environment)


def has(url: str, commit: str, environment: Environment) -> bool:
    """Whether a commit has been fetched from this URL. Its copy may be damaged."""
    if not commit:
        return False
    is_listed = _read_manifest(url, commit, environment) is not None
    return is_listed or os.path.isdir(folder_of(url, commit, environment))


def bundles(pin: Pin, environment: Environment) -> list[PolicyFile]:
    """Read the bundles of the commit that is in force for a pin. A spare replaces a damaged one."""
    if not pin.in_force:
        return []
    folder = folder_of(pin.url, pin.in_force, environment)
    texts = _texts_in(folder)
    found = []
    for name, checksum in sorted(_manifest(pin.url, pin.in_force, environment).files.items()):
        content = texts.get(name)
        if content is None or sha256(content) != checksum:
            content = kept_text(checksum, environment)
        if content is not None:
            found.append(PolicyFile("bundle", pin.layer, f"{folder}/{name}", content, pin=pin))
    return found


def damage(url: str, commit: str, environment: Environment) -> tuple[str, ...]:
    """Name the files of a fetched commit's copy that are changed, missing or added."""
    expected = _manifest(url, commit, environment).files
    texts = _texts_in(folder_of(url, commit, environment))
    found = {name: None if text is None else sha256(text) for name, text in texts.items()}
    if not expected and not found:
        return ("*.toml",)
    return tuple(sorted({name for name, _ in expected.items() ^ found.items()}))


def is_as_fetched(url: str, commit: str, environment: Environment) -> bool:
    """Whether a commit's copy is known to be what the source published."""
    manifest = _read_manifest(url, commit, environment)
    return manifest is not None and manifest.from_fetch and not damage(url, commit, environment)


@contextlib.contextmanager
def draft(environment: Environment) -> Iterator[str]:
    """Give an empty folder to work in, and remove it and any that a killed fetch has left."""
    root = places.store("sources", environment=environment)
    places.make_folder(root, environment)
    for entry in os.scandir(root):
        with contextlib.suppress(OSError):
            is_old = entry.stat().st_mtime < time.time() - _ABANDONED_SECONDS
            if entry.name.startswith(_DRAFT_PREFIX) and is_old:
                shutil.rmtree(entry.path)
    with tempfile.TemporaryDirectory(prefix=_DRAFT_PREFIX, dir=root) as folder:
        yield folder


def publish(url: str, commit: str, texts: dict[str, bytes], environment: Environment) -> None:
    """Store a commit's bundles, in the place of any earlier copy."""
    target = folder_of(url, commit, environment)
    files.make_private_folder(os.path.dirname(target))
    with draft(environment) as folder:
        ready = f"{folder}/ready"
        files.make_private_folder(ready)
        for name, content in texts.items():
            files.write_atomically(f"{ready}/{name}", content)
        with files.locked(places.store("sources", "lock", environment=environment)):
            _write_manifest(url, commit, texts, environment, from_fetch=True)
            with contextlib.suppress(FileNotFoundError):
                os.rename(target, f"{folder}/old")
            os.rename(ready, target)
    announce(environment)


def announce(environment: Environment) -> None:
    """Make every session load its policies again."""
    files.write_atomically(discovery.fetch_stamp_path(environment), b"1 %d\n" % time.time_ns())


def remember(pin: Pin, environment: Environment, is_told: bool = False) -> None:
    """Note that this commit is in force, so that it can stand in for a later, missing one.

    If it drops policies, it counts as seen only once the user `is_told` which.
    """
    if not pin.is_fetched:
        return
    seen = pin.commit
    if pin.dropped and not is_told:
        seen = seen_commit(pin, environment)
    for topic, commit in (("seen", seen), ("in-force", pin.commit)):
        path = _note_path(topic, pin, environment)
        if files.read_text(path) != commit:
            places.make_folder(os.path.dirname(path), environment)
            files.write_atomically(path, commit.encode())
    if is_told:
        announce(environment)


def seen_commit(pin: Pin, environment: Environment) -> str:
    """Return the commit against which a new pin of this file is compared, or ""."""
    return _noted_commit("seen", pin, environment) or _noted_commit("in-force", pin, environment)


def earlier_commit(pin: Pin, environment: Environment) -> str:
    """Return the commit that this file last pinned, else the URL's latest fetched, else ""."""
    noted = _noted_commit("in-force", pin, environment)
    if noted:
        return noted
    try:
        fetched = [it for it in os.scandir(folder_of(pin.url, "", environment)) if it.is_dir()]
    except OSError:
        return ""
    fetched.sort(key=lambda entry: entry.stat().st_mtime_ns)
    return fetched[-1].name if fetched else ""


def _noted_commit(topic: str, pin: Pin, environment: Environment) -> str:
    noted = files.read_text(_note_path(topic, pin, environment)) or ""
    return noted if has(pin.url, noted, environment) else ""


def _texts_in(folder: str) -> dict[str, bytes | None]:
    names = filter(is_bundle, names_in(folder))
    return {name: discovery.read("bundle", "user", f"{folder}/{name}").content for name in names}


def _manifest(url: str, commit: str, environment: Environment) -> _Manifest:
    """Return a copy's manifest. If it has none, as 0.2.0's have not, list the files that parse."""
    manifest = _read_manifest(url, commit, environment)
    if manifest:
        return manifest
    texts = _texts_in(folder_of(url, commit, environment))
    readable = {name: text for name, text in texts.items() if text and digest.parsed(text)}
    if readable and readable == texts:
        with contextlib.suppress(OSError):
            _write_manifest(url, commit, readable, environment, from_fetch=False)
    return _Manifest({name: sha256(text) for name, text in readable.items()}, from_fetch=False)


def _read_manifest(url: str, commit: str, environment: Environment) -> _Manifest | None:
    with contextlib.suppress(OSError, files.TooLarge, msgspec.DecodeError, UnicodeError):
        content = files.read_bytes(_manifest_path(url, commit, environment)) or b""
        return msgspec.json.decode(content, type=_Manifest)
    return None


def _write_manifest(
    url: str, commit: str, texts: dict[str, bytes], environment: Environment, from_fetch: bool
) -> None:
    for content in texts.values():
        keep_text(content, environment)
    manifest = _Manifest({name: sha256(text) for name, text in texts.items()}, from_fetch)
    path = _manifest_path(url, commit, environment)
    places.make_folder(os.path.dirname(path), environment)
    files.write_atomically(path, msgspec.json.encode(manifest))


def _manifest_path(url: str, commit: str, environment: Environment) -> str:
    name = _short_digest(f"{url}\0{commit}")
    return places.store("sources", "manifests", name, environment=environment)


def _note_path(topic: str, pin: Pin, environment: Environment) -> str:
    name = _short_digest(f"{pin.file}\0{pin.name}\0{pin.url}")
    return places.store("sources", topic, name, environment=environment)


def _short_digest(text: str) -> str:
    return sha256(os.fsencode(text))[:24]
