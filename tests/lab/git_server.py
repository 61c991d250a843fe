"""Serves a repository over smart http on loopback, since the host clones shallowly."""

import contextlib
import shutil
import subprocess
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from tests.lab.model import serving


@contextlib.contextmanager
def serving_repository(folder):
    """Gives the repository's URL."""
    handler = partial(_Handler, directory=folder.parent)
    with serving(ThreadingHTTPServer(("127.0.0.1", 0), handler)) as url:
        yield f"{url}/{folder.name}"


class _Handler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        path, _, query = self.path.partition("?")
        env = {
            "GIT_PROJECT_ROOT": self.directory,
            "GIT_HTTP_EXPORT_ALL": "1",
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
        }
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        backend = [shutil.which("git"), "http-backend"]
        reply = subprocess.run(backend, input=body, env=env, stdout=subprocess.PIPE)
        self.wfile.write(b"HTTP/1.0 200 OK\r\n" + reply.stdout)

    do_POST = do_GET
