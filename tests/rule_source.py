"""A git repository of bundles, as a team would publish one."""

import contextlib
import functools
import http.server
import threading


def refusing(command, *more):
    lines = [f'id = "no-{command}"', 'on = "shell.exec"', f'when.command = "{command}"']
    return "\n".join(["[[policy]]", *lines, *more, f'then.deny = "No {command}."', ""])


class RuleSource:
    def __init__(self, box, name="rules"):
        self.box = box
        self.folder = box.folder / "published" / name
        self.folder.mkdir(parents=True)
        self.url = f"file://{self.folder}"
        self.git("init", "--initial-branch=main")

    def git(self, *args):
        return self.box.git(*args, cwd=self.folder).strip()

    def release(self, tag, **bundles):
        for name, text in bundles.items():
            self.box.write(self.folder / f"policies/{name}.toml", text)
        self.git("add", "-A")
        self.git("commit", "--allow-empty", "-m", tag)
        self.git("tag", "-f", tag)
        self.git("update-server-info")
        return self.git("rev-parse", "HEAD")

    def pin(self, commit, git=None):
        return f'[[source]]\nname = "acme"\ngit = "{git or self.url}"\ncommit = "{commit}"\n'

    @contextlib.contextmanager
    def served(self, handler=http.server.SimpleHTTPRequestHandler):
        """Gives its URL on the loopback interface."""
        handler = functools.partial(handler, directory=self.folder)
        with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            try:
                yield f"http://127.0.0.1:{server.server_port}/.git"
            finally:
                server.shutdown()
