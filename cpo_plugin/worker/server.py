"""A warm engine that judges one call at a time. It is only a cache: whatever is slow, large or
starts a program goes back to the launcher, which then runs the same engine itself."""

import contextlib
import gc
import os
import resource
import subprocess
import sys
import time
from functools import lru_cache

import msgspec

from cpo_plugin.engine.context import RunContext
from cpo_plugin.host.hook import handle
from cpo_plugin.shell import analyze as _  # noqa: F401 (loaded now, so that no call waits for it)
from cpo_plugin.shell import shfmt
from cpo_plugin.system import files
from cpo_plugin.system.clock import Clock, HandOver
from cpo_plugin.worker.cold import tidy_up
from cpo_plugin.worker.pipes import HAND_BACK, Pair, Request, encode

BUDGET_SECONDS = 0.7  # the launcher gives up after 1
IDLE_SECONDS = 600.0
SPARE_IDLE_SECONDS = 30.0
POLL_SECONDS = 0.5
MAX_MEMORY_BYTES = 55 * 2**20
_PRINT_ENVIRONMENT = "import os, json; print(json.dumps(dict(os.environ)))"


def main() -> None:
    run, slot, root = sys.argv[1:]
    with contextlib.suppress(OSError):  # its folder has gone, or its disk is full
        Worker(run, slot, root).serve()


class Worker:
    def __init__(self, run: str, slot: str, root: str) -> None:
        self.run, self.root, self.slot_file = run, root, f"{run}/{slot}"
        usual = IDLE_SECONDS if slot == "1" else SPARE_IDLE_SECONDS
        self.idle_seconds = min(usual, float(os.environ.get("CPO_WORKER_IDLE") or usual))
        ours = (module for name, module in sys.modules.items() if name.startswith("cpo_plugin"))
        self.code = [module.__file__ or "" for module in ours] + [f"{root}/hooks/requirements.txt"]
        self.code_stamp = self._stamp_code()
        self.exports = b""
        self.pair = self._publish()

    def serve(self) -> None:
        gc.freeze()
        try:
            while _peak_memory() < MAX_MEMORY_BYTES:
                shfmt.prestart()
                if not (self._await_call() and self._serve_call()):
                    break
        finally:
            if self.pair.exists():
                files.remove(self.slot_file)
            self.pair.close()

    def _publish(self) -> Pair:
        pair = Pair(self.run)
        # Unlinking first spares the flush that ext4 makes when a rename replaces a file.
        files.remove(self.slot_file)
        files.write_atomically(self.slot_file, f"{os.getpid()} {pair.name}\n".encode())
        return pair

    def _await_call(self) -> bool:
        until = time.monotonic() + self.idle_seconds
        while not self.pair.wait(POLL_SECONDS):
            if time.monotonic() > until or not self.pair.exists():
                return False
            if self.pair.abandoned():
                stale, self.pair = self.pair, self._publish()
                stale.close()
        return True

    def _serve_call(self) -> bool:
        """False if the worker should leave."""
        request = self.pair.receive()
        if request is None or self._is_outdated(request):
            return False
        hook, handled = request.hook.decode(), None
        context = RunContext(
            live=True, call_id=request.call_id.decode(), clock=Clock(BUDGET_SECONDS)
        )
        with contextlib.suppress(HandOver, subprocess.SubprocessError, ValueError):
            self._adopt_environment(request)
            handled = handle(hook, request.payload, context)
        message = encode(handled.answer) if handled else HAND_BACK
        # The next pair is out before the reply, so the session's next hook never finds us busy.
        served, self.pair = self.pair, self._publish()
        served.reply(message)
        served.close()
        if handled and message != HAND_BACK:
            tidy_up(hook, handled, context, self.run, self.root)
        return hook != "SessionEnd"

    def _is_outdated(self, request: Request) -> bool:
        return os.fsdecode(request.root) != self.root or self._stamp_code() != self.code_stamp

    def _stamp_code(self) -> list[int]:
        return [os.stat(path).st_mtime_ns for path in self.code]

    def _adopt_environment(self, request: Request) -> None:
        if request.exports != self.exports:
            self.exports = b""
            environment = _environment(request.shell, request.exports)
            os.environ.clear()
            os.environ.update(environment)
            self.exports = request.exports


@lru_cache(maxsize=8)
def _environment(shell: bytes, exports: bytes) -> dict[str, str]:
    """Each shell quotes `export -p` in its own way, so the same kind of shell reads it back."""
    import json

    argv = [os.fsdecode(shell), "-s", "--", sys.executable, "-I", "-S", "-c", _PRINT_ENVIRONMENT]
    script = exports + b'\nexec "$@"\n'
    printed = subprocess.run(
        argv, input=script, env={}, capture_output=True, check=True, timeout=BUDGET_SECONDS
    )
    return msgspec.convert(json.loads(printed.stdout), dict[str, str])


def _peak_memory() -> int:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024
