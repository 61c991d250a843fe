"""The TOML files of this folder, compiled into one file of the cache."""

import os
from functools import cache

import msgspec
from msgspec import Raw, Struct

from cpo_plugin.programs.format import Program
from cpo_plugin.system import cache_file, files, places
from cpo_plugin.system.confinement import confined_to
from cpo_plugin.system.errors import CpoError

FOLDER = os.path.dirname(os.path.abspath(__file__))


class Compiled(Struct):
    """All the tables. Each stays encoded until a command needs it."""

    tables: dict[str, Raw] = {}
    # By each name in an `also`: the table's own name.
    shared: dict[str, str] = {}
    # By each alias, such as `npm i`: the subcommand's words.
    aliases: dict[str, list[str]] = {}


def table(name: str) -> tuple[str, Program] | None:
    """Return the table that describes a program or a subcommand, with its own name."""
    compiled = _loaded()
    own_name = compiled.shared.get(name, name)
    if own_name not in compiled.tables:
        return None
    return own_name, _decoded(own_name)


def alias(name: str) -> list[str] | None:
    """Return the words of the subcommand that a name such as `npm i` stands for."""
    return _loaded().aliases.get(name)


def names() -> list[str]:
    """List every program and subcommand that has a table."""
    return sorted([*_loaded().tables, *_loaded().shared])


def aliases_in(name: str, table: Program) -> dict[str, list[str]]:
    """Map each alias that the table `name` gives, with its program, to the subcommand's words."""
    program, *words = name.split(" ")
    return {f"{program} {alias}": words for alias in table.aliases}


def source_files(folder: str = FOLDER) -> list[str]:
    """List the files that are compiled."""
    return [os.path.join(folder, it) for it in sorted(os.listdir(folder)) if it.endswith(".toml")]


def load(folder: str, cache_path: str) -> Compiled:
    """Return a folder's tables: from the cache, unless it is damaged or a file has changed."""
    paths = source_files(folder)
    stamp = _stamp([*paths, __file__, os.path.join(FOLDER, "format.py")])
    compiled = cache_file.read(cache_path, Compiled, stamp)
    if compiled is None:
        compiled = _compile(paths)
        cache_file.write(cache_path, compiled, stamp)
    return compiled


@cache
def _loaded() -> Compiled:
    # An example may be the first to need them, and its bounds don't apply to CPO's own files.
    with confined_to(None):
        return load(FOLDER, places.data("cache", "programs"))


@cache
def _decoded(own_name: str) -> Program:
    return msgspec.msgpack.decode(_loaded().tables[own_name], type=Program)


def _stamp(paths: list[str]) -> bytes:
    """Identify these files as they are now."""
    lines = []
    for path in paths:
        status = os.stat(path)
        lines.append(f"{path} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_size}")
    return os.fsencode("\n".join(lines))


def _compile(paths: list[str]) -> Compiled:
    compiled = Compiled()
    for path in paths:
        for own_name, table in _read(path).items():
            for name in (own_name, *table.also):
                if name in compiled.tables or name in compiled.shared:
                    raise CpoError(f'{path} describes "{name}" a second time. Keep one table.')
            compiled.tables[own_name] = Raw(msgspec.msgpack.encode(table))
            compiled.shared |= dict.fromkeys(table.also, own_name)
            compiled.aliases |= aliases_in(own_name, table)
    return compiled


def _read(path: str) -> dict[str, Program]:
    import tomllib  # late: a hook that finds the cache current has no use for it

    try:
        document = tomllib.loads(files.read_text(path) or "")
        return msgspec.convert(document.get("programs"), dict[str, Program])
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise CpoError(f"{path} is invalid: {error}") from error
