"""Keeps the bytecode of all the modules that hooks have needed in one file.

A hook with no worker imports some 250 modules. Searching for each and opening its own cache file
takes Python longer than running them. The file is only a cache: a module that is not in it, or
whose source has changed, is imported in the usual way. This module is loaded before all others,
so it imports next to nothing.
"""

import io
import marshal
import os
import sys
import zlib
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import ModuleType

# A source file's path and size, and the times when it was last written and last changed.
Source = tuple[str, int, int, int]
# Where a part of the file starts, its size and its checksum.
Part = tuple[int, int, int]

_NUMBER_BYTES = 4


class BytecodeCache:
    """An importer for that file, which holds each module's code, an index, and the index's Part."""

    def __init__(self, folder: str) -> None:
        # Another Python, or another copy of CPO, has other modules by the same names.
        identity = zlib.crc32(ascii([sys.version, sys.path]).encode())
        self._path = f"{folder}/bytecode-{identity:08x}"
        self._file: io.RawIOBase | io.BytesIO = io.BytesIO()
        self._index: dict[str, tuple[Source, Part]] = {}
        try:  # noqa: SIM105 (contextlib would have to be imported in the slow way)
            self._open()
        except OSError:
            pass

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        """Offer a module, if its code is here and is that of the present source."""
        code = self._code_of(name)
        if code is None:
            return None
        (path, *_stamp), _part = self._index[name]
        spec = ModuleSpec(name, self, origin=path, loader_state=code)  # type: ignore[arg-type]
        if path.endswith("__init__.py"):
            spec.submodule_search_locations = [os.path.dirname(path)]
        return spec

    def create_module(self, _: ModuleSpec) -> None:
        """Have Python make an ordinary module."""

    def exec_module(self, module: ModuleType) -> None:
        """Run the code that `find_spec` has found."""
        spec = module.__spec__
        assert spec is not None
        module.__file__ = spec.origin
        code, spec.loader_state = marshal.loads(spec.loader_state), None
        exec(code, vars(module))

    def add_missing(self) -> None:
        """Write the file anew, if a module had to be imported in the usual way. Raise OSError."""
        from cpo_plugin.system import files  # late, so that this importer can serve it

        added = {}
        for module in list(sys.modules.values()):
            loader = getattr(module, "__loader__", None)
            if isinstance(loader, SourceFileLoader) and self._code_of(loader.name) is None:
                # The source is looked at first, so that its stamp is never newer than the code.
                source = _source_at(loader.path)
                added[loader.name] = source, marshal.dumps(loader.get_code(loader.name))
        if added:
            kept = {name: (entry[0], self._code_of(name)) for name, entry in self._index.items()}
            self._index = {}
            self._file.close()  # Windows replaces no file that is open
            files.write_atomically(self._path, _content(kept | added))

    def _open(self) -> None:
        self._file = io.FileIO(self._path)
        if sys.platform != "win32" and os.fstat(self._file.fileno()).st_uid != os.geteuid():
            return
        self._file.seek(-3 * _NUMBER_BYTES, os.SEEK_END)
        start, size, checksum = (int.from_bytes(self._read(_NUMBER_BYTES)) for _ in range(3))
        index = self._intact((start, size, checksum)) if size < self._file.tell() else None
        self._index = marshal.loads(index) if index else {}

    def _code_of(self, name: str) -> bytes | None:
        if name not in self._index:
            return None
        source, part = self._index[name]
        try:
            return self._intact(part) if _source_at(source[0]) == source else None
        except OSError:
            return None

    def _intact(self, part: Part) -> bytes | None:
        """Read a part of the file. None if it is damaged."""
        start, size, checksum = part
        self._file.seek(start)
        content = self._read(size)
        return content if zlib.crc32(content) == checksum else None

    def _read(self, size: int) -> bytes:
        return self._file.read(size) or b""


def _content(modules: "dict[str, tuple[Source, bytes | None]]") -> bytes:
    """Make the file, of the modules that have code."""
    content = bytearray()

    def append(part: bytes) -> Part:
        content.extend(part)
        return len(content) - len(part), len(part), zlib.crc32(part)

    index = {name: (source, append(code)) for name, (source, code) in modules.items() if code}
    for number in append(marshal.dumps(index)):
        content += number.to_bytes(_NUMBER_BYTES)
    return bytes(content)


def _source_at(path: str) -> Source:
    status = os.stat(path)
    return path, status.st_size, status.st_mtime_ns, status.st_ctime_ns
