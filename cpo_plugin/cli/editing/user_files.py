"""Changing a file that is someone else's: its links, mode, BOM and line ends stay."""

import codecs
import os
import stat

from cpo_plugin.cli.output import Failure, short
from cpo_plugin.system import files


class UserFile:
    """`text` has plain line ends and no BOM. `content` is None if there is no such file yet."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.content = files.read_bytes(path)
        if self.content is None and os.path.lexists(path):
            raise Failure(f"{short(path)} is not a file, or is a link to nothing. Mend that first.")
        try:
            self.text = (self.content or b"").decode("utf-8-sig").replace("\r\n", "\n")
        except UnicodeDecodeError:
            raise Failure(f"{short(path)} is not UTF-8. Save it as UTF-8.") from None

    def encoded(self, text: str) -> bytes:
        old = self.content or b""
        encoding = "utf-8-sig" if old.startswith(codecs.BOM_UTF8) else "utf-8"
        return (text.replace("\n", "\r\n") if b"\r\n" in old else text).encode(encoding)

    def save(self, text: str) -> bytes:
        target, content = os.path.realpath(self.path), self.encoded(text)
        if content == self.content:
            return content
        if files.read_bytes(target) != self.content:
            raise Failure(f"{short(self.path)} changed just now, so it was left alone. Try again.")
        if self.content is not None and not os.access(target, os.W_OK):
            raise Failure(f"{short(self.path)} is read-only. Make it writable.")
        try:
            os.makedirs(os.path.dirname(target), exist_ok=True)
            mode = 0o666 if self.content is None else stat.S_IMODE(os.stat(target).st_mode)
            files.write_atomically(target, content, mode)
            if self.content is not None:
                os.chmod(target, mode)  # which the umask may have narrowed
        except OSError as error:
            raise Failure(f"{short(self.path)} can't be written: {error.strerror}.") from None
        self.content, self.text = content, text
        return content
