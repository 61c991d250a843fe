"""The secret values that one call could meet: in files, in variables, and by their shape."""

import contextlib
import os
import re
import stat
import time
from collections.abc import Iterable, Iterator
from functools import cache, cached_property, lru_cache
from itertools import chain
from typing import NamedTuple

from cpo_plugin.git.process import GitError
from cpo_plugin.git.repo import Repos
from cpo_plugin.paths.pure import below, is_absolute, join, upward, within
from cpo_plugin.paths.spelling import resolve_links
from cpo_plugin.secrets import contents, search, values
from cpo_plugin.secrets.contents import Entry
from cpo_plugin.secrets.files import Finder, Names, is_fixture
from cpo_plugin.secrets.names import names_secret
from cpo_plugin.secrets.shapes import token_spans
from cpo_plugin.system import files
from cpo_plugin.system.clock import is_before
from cpo_plugin.system.confinement import is_out_of_bounds
from cpo_plugin.system.environment import PROCESS, Environment
from cpo_plugin.system.text import Span, mask_spans

MAX_FILE_BYTES = 2**20
# Stands for the text of a file that can't be read, which is secret as a whole.
_UNREADABLE = "\0"
_TEMPLATE_ENDINGS = (".example", ".sample", ".template", ".dist")
# An agent that no shell has started lacks these files' variables, and may well read the files.
_PROFILES = (".zshenv", ".zprofile", ".zshrc", ".bash_profile", ".bashrc", ".profile")
_EXPORT = r"""export[ \t]++(\w++)=["']?([^\s"'$`;]++)(?![$`])"""


class SecretsFile(NamedTuple):
    """A file of secrets, as it is now."""

    text: str
    entries: list[Entry]


class Source(NamedTuple):
    """Where a known value comes from: a setting in a file, or with no `path`, a variable."""

    name: str
    path: str = ""
    entry: Entry | None = None


class Found(NamedTuple):
    """A secret in a text: a known value, which has `sources`, a token, or both."""

    span: Span
    sources: list[Source]
    has_shape: bool


class Secrets:
    """What is secret in and around a project. It serves one call, and reads nothing until asked."""

    def __init__(
        self, names: Names, project: str, cwd: str, environment: Environment, repos: Repos
    ) -> None:
        self.names = names
        self._project = project
        self._cwd = cwd
        self._environment = environment
        self._repos = repos
        # A text may hold hundreds of values from one file.
        self.committed_text = cache(self._committed_text)
        self._templates = cache(_templates)

    @classmethod
    def without_files(cls, environment: Environment = PROCESS) -> "Secrets":
        """Know only the variables and the shapes, for a text that belongs to no project."""
        return cls(Names(), "/", "/", environment, Repos(environment))

    @cached_property
    def finder(self) -> Finder:
        """Tells files of secrets by their names."""
        return _finder(self.names, self._project, resolve_links(self._environment.home))

    # Files

    def is_named(self, path: str) -> bool:
        """Whether the path has the name of a file of secrets."""
        return bool(self.finder.named_among([path]))

    def in_file(self, path: str) -> SecretsFile | None:
        """Read a file as one of secrets, less what is public in git. None if it is absent."""
        file = _read(path)
        if file is None:
            return None
        entries = [entry for entry in file.entries if not self._is_public(path, entry)]
        return SecretsFile(file.text, entries)

    def _committed_text(self, path: str) -> str:
        """Return the file's text as HEAD has it, or else nothing."""
        repo = self._repos.of(path)
        if repo is None:
            return ""
        try:
            return repo.ask("cat-file", "blob", f"HEAD:{below(path, repo.root)}") or ""
        except GitError:
            return ""

    def _is_public(self, path: str, entry: Entry) -> bool:
        """Whether it is committed, and only a fixture, a shared setting or a default."""
        if entry.value not in self.committed_text(path):
            return False
        repo = self._repos.of(path)
        if repo is None or within(self._environment.home, repo.root):
            return False
        if self.finder.is_declared(path):
            return False
        if is_fixture(below(path, repo.root)) or not entry.is_certain:
            return True
        return not entry.searched and os.path.basename(path) != ".env"

    # Any text

    def find(self, text: str) -> list[Found]:
        """Find the known values and the tokens in a text."""
        if len(text) < values.MIN_SEARCHED_LENGTH:
            return []
        tokens = set(token_spans(text))
        found = {span: Found(span, [], True) for span in tokens}
        sources_of: dict[str, list[Source]] = {}
        for start, end in search.occurrences(self._sources.keys(), text):
            spelling = text[start:end]
            if spelling not in sources_of:
                sources_of[spelling] = list(filter(self._is_private, self._sources[spelling]))
            if sources_of[spelling]:
                found[start, end] = Found(
                    (start, end), sources_of[spelling], (start, end) in tokens
                )
        return [found[span] for span in sorted(found)]

    def mask(self, text: str) -> str:
        """Mask the known values and the tokens in a text."""
        return mask_spans(text, [found.span for found in self.find(text)])

    def knows_any(self) -> bool:
        """Whether there is any value to look for."""
        return bool(self._sources)

    def are_named_in(self, code: str) -> bool:
        """Whether a program's code names a secret's variable or file, or a loader of `.env`."""
        names = {"dotenv"}
        for source in chain.from_iterable(self._sources.values()):
            if source.name.isupper():
                names.add(source.name)
            if within(source.path, self._project):
                names.add(os.path.basename(source.path))
        any_name = "|".join(map(re.escape, names))
        return re.search(rf"(?<![A-Za-z0-9])(?:{any_name})(?![\w.])", code) is not None

    @cached_property
    def paths(self) -> list[str]:
        """The files of secrets that there are."""
        if not self.names.files and not self.names.also:
            return []
        return list(dict.fromkeys(self.finder.find(self._nearby_folders())))

    def _nearby_folders(self) -> Iterable[str]:
        """List the folders above the project and the session's, and a worktree's main checkout."""
        folders = [*upward(self._project), *upward(self._cwd)]
        repo = self._repos.of(self._project)
        if repo:
            folders.append(os.path.dirname(repo.common_dir))
        is_shared = ("/", "/tmp", "/private/tmp")
        return [folder for folder in dict.fromkeys(folders) if folder not in is_shared]

    @cached_property
    def _sources(self) -> dict[str, list[Source]]:
        """Each spelling of each value that may be secret, with where it comes from."""
        sources: dict[str, list[Source]] = {}
        for path in self.paths:
            file = _read(path)
            for entry in file.entries if file else ():
                source = Source(entry.name, path, entry)
                for spelling in _spellings(entry.searched):
                    sources.setdefault(spelling, []).append(source)
        for spelling, source in self._in_variables():
            sources.setdefault(spelling, []).append(source)
        return sources

    def _in_variables(self) -> Iterator[tuple[str, Source]]:
        for name, value in chain(self._environment.items(), self._in_profiles()):
            if len(value) < values.MIN_SEARCHED_LENGTH or _is_path(value):
                continue
            for spelling in _variable_spellings(self.names, name, value):
                yield spelling, Source(name)

    def _in_profiles(self) -> Iterator[tuple[str, str]]:
        for name in _PROFILES if self.names.files else ():
            with contextlib.suppress(files.TooLarge, OSError):
                text = files.read_text(join(self._environment.home, name), MAX_FILE_BYTES)
                yield from re.findall(_EXPORT, text) if text else ()

    def _is_private(self, source: Source) -> bool:
        """Ask git whether a value is public. Only those that turn up in a text cost this."""
        if source.entry is None:
            return True
        if self._is_public(source.path, source.entry):
            return False
        templates = self._templates(source.path)
        return not any(source.entry.value in self.committed_text(path) for path in templates)


@lru_cache(maxsize=4)
def _finder(names: Names, project: str, home: str) -> Finder:
    return Finder(names, project, home)


def _templates(path: str) -> list[str]:
    """List the templates beside a file, such as `.env.example` for `.env.local`."""
    stems = {path, join(os.path.dirname(path), ".env")}
    templates = [stem + ending for stem in stems for ending in _TEMPLATE_ENDINGS]
    return [template for template in templates if os.path.isfile(template)]


def _read(path: str) -> SecretsFile | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    if not stat.S_ISREG(status.st_mode) or is_out_of_bounds(path):
        return None
    stamp = (status.st_ino, status.st_size, status.st_ctime_ns)
    if not is_before(status.st_ctime_ns, time.time_ns()):
        return _parsed.__wrapped__(path, stamp)
    return _parsed(path, stamp)


@lru_cache(maxsize=256)
def _parsed(path: str, stamp: tuple[int, ...]) -> SecretsFile:
    """Read a file. A worker keeps the result while the stamp holds."""
    try:
        text = files.read_text(path, MAX_FILE_BYTES) or ""
    except (files.TooLarge, OSError):
        text = _UNREADABLE
    return SecretsFile(text, contents.secrets_in(path, text))


@lru_cache(maxsize=2048)
def _spellings(parts: frozenset[str]) -> set[str]:
    return {spelling for part in parts for spelling in search.spellings(part)}


@lru_cache(maxsize=512)
def _variable_spellings(names: Names, name: str, value: str) -> set[str]:
    if not names.is_secret_variable(name):
        return set()
    part = values.secret_part(value, is_named=names_secret(name) or "://" not in value)
    if part is None:
        return set()
    return _spellings(frozenset(values.searched_parts(value[part[0] : part[1]])))


def _is_path(value: str) -> bool:
    return is_absolute(value) or value.startswith("~/")
