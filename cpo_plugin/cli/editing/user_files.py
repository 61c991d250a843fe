"""Changes a user's file, and keeps its links, mode, BOM and line ends."""

import codecs
import os
import stat

from cpo_plugin.cli.output import Failure
from cpo_plugin.paths.spelling import resolve_links
from cpo_plugin.system import files
from cpo_plugin.system.display import short_path


class UserFile:
    """A text file that may not exist yet.

    `content` is its bytes, or None if it is missing. `text` has plain line ends and no BOM.
    """

    def __init__(self, path: str) -> None:
        self.path = path
        self.content = files.read_bytes(path)
        if self.content is None and os.path.lexists(path):
            raise self._failure("is not a file, or is a link to nothing. Mend that first.")
        try:
            self.text = (self.content or b"").decode("utf-8-sig").replace("\r\n", "\n")
        except UnicodeDecodeError:
            raise self._failure("is not UTF-8. Save it as UTF-8.") from None

    def encoded(self, text: str) -> bytes:
        """Return the text as bytes, with the file's own line ends and BOM."""
        old = self.content or b""
        if b"\r\n" in old:
            text = text.replace("\n", "\r\n")
        if old.startswith(codecs.BOM_UTF8):
            return text.encode("utf-8-sig")
        return text.encode("utf-8")

    def save(self, text: str) -> None:
        """Write the text, unless the file has changed since it was read."""
        content = self.encoded(text)
        if content == self.content:
            return
        target = resolve_links(self.path)
        if files.read_bytes(target) != self.content:
            raise self._failure("changed just now, so it was left alone. Try again.")
        if self.content is not None and not os.access(target, os.W_OK):
            raise self._failure("is read-only. Make it writable.")
        try:
            self._write(target, content)
        except OSError as error:
            raise self._failure(f"can't be written: {error.strerror}.") from None

    def _write(self, target: str, content: bytes) -> None:
        os.makedirs(os.path.dirname(target), exist_ok=True)
        if self.content is None:
            files.write_atomically(target, content, 0o666)
            return
        mode = stat.S_IMODE(os.stat(target).st_mode)
        files.write_atomically(target, content, mode)
        os.chmod(target, mode)  # the umask may have narrowed it

    def _failure(self, problem: str) -> Failure:
        return Failure(f"{short_path(self.path)} {problem}")
