"""A warm engine that judges one call at a time.

It is only a cache: if it dies, the launcher runs the same engine itself. So that no policy's
program runs twice that way, a call that needs one goes to a fork.
"""

import contextlib
import gc
import importlib
import math
import os
import pkgutil
import resource
import sys
import time
from functools import lru_cache, partial

from cpo_plugin.agents.decoding import likely_command
from cpo_plugin.agents.hook import handle
from cpo_plugin.engine.context import HandOver, RunContext
from cpo_plugin.programs import shipped
from cpo_plugin.shell import shfmt
from cpo_plugin.system import files, loaded_code
from cpo_plugin.system.clock import Clock
from cpo_plugin.system.environment import PROCESS, Environment
from cpo_plugin.worker import exports
from cpo_plugin.worker.cold import tidy_up, unwind_when_ended
from cpo_plugin.worker.folder import leave_watch_list
from cpo_plugin.worker.pipes import LauncherRequest, PipePair, encode

SLOW_SECONDS = 0.5  # the launcher gives up after 1, unless it is kept waiting
IDLE_SECONDS = 600.0
SPARE_IDLE_SECONDS = 30.0
POLL_SECONDS = 0.5
MAX_MEMORY_BYTES = 55 * 2**20


def main() -> None:
    """Serve in the slot that `folder.start_worker` has locked."""
    run, slot, root, lock = sys.argv[1:]
    _load_ahead()
    with contextlib.suppress(OSError):  # its folder has gone, or its disk is full
        Worker(run, slot, root, int(lock)).serve()


class _Cancelled(BaseException):
    """The agent has ended the hook, so its call need not be judged."""


class Worker:
    """Serves the calls of one slot in a session's run folder."""

    def __init__(self, run: str, slot: str, root: str, lock: int) -> None:
        self.run = run
        self._lock = lock
        # The process ids of the forks that have not been waited for.
        self._forks: list[int] = []
        self.root = root
        self.slot_file = f"{run}/{slot}"
        self.idle_seconds = _idle_seconds(slot)
        self.code = loaded_code.stamps([f"{root}/hooks/requirements.txt", *shipped.source_files()])
        self.pair = PipePair(run)
        files.write_atomically(self.slot_file, self._slot_line())

    def serve(self) -> None:
        """Serve until the session ends, or the worker is idle, outdated or too large."""
        gc.freeze()
        try:
            while _peak_memory() < MAX_MEMORY_BYTES:
                shfmt.prestart()
                self._forks = [pid for pid in self._forks if not os.waitpid(pid, os.WNOHANG)[0]]
                self.code = loaded_code.stamps()  # the last call may have loaded more
                if not self._await_call() or not self._serve_call():
                    break
        finally:
            if self.pair.exists():
                files.remove(self.slot_file)
            self.pair.close()

    def _slot_line(self) -> bytes:
        """Name this process, and the pipes for its next call."""
        return f"{os.getpid()} {self.pair.name}\n".encode()

    def _renew_pair(self) -> PipePair:
        """Publish new pipes, and return the old ones."""
        old = self.pair
        self.pair = PipePair(self.run)
        # In place, since replacing the file would cost each call a flush on ext4. The line's length
        # never changes, and a launcher that reads a mix of two names finds no such pipes.
        with open(self.slot_file, "r+b") as slot:
            slot.write(self._slot_line())
        return old

    def _await_call(self) -> bool:
        """Wait for a request. False if the worker should leave instead."""
        deadline = time.monotonic() + self.idle_seconds
        while not self.pair.wait(POLL_SECONDS):
            if time.monotonic() > deadline or not self.pair.exists():
                return False
            if self.pair.abandoned():
                self._renew_pair().close()
        return True

    def _serve_call(self) -> bool:
        """Answer one request, or hand it back. False if the worker should leave."""
        if not loaded_code.is_unchanged(self.code):
            return False
        request = self.pair.receive()
        # Another root is another copy of CPO.
        if request is None or os.fsdecode(request.root) != self.root:
            return False
        shfmt.begin(likely_command(request.payload))
        try:
            environment = _read_environment(request.exports)
        except ValueError:
            self._renew_pair().close()
            return True
        os.environ.clear()
        os.environ.update(environment)
        clock = _clock_for(self.pair)
        try:
            return self._answer(request, self.pair, clock, is_fork=False)
        except HandOver:
            self._fork(request, clock)
        except _Cancelled:
            self._renew_pair().close()
        return True

    def _answer(
        self, request: LauncherRequest, pair: PipePair, clock: Clock, is_fork: bool
    ) -> bool:
        """Judge a call and reply. False if it has ended the session."""
        hook = request.hook.decode()
        context = RunContext(
            live=True,
            environment=_read_environment(request.exports),
            clock=clock,
            call_id=request.call_id.decode(),
            in_fork=is_fork,
        )
        outcome = handle(hook, request.payload, context, partial(leave_watch_list, self.run))
        if not is_fork:
            # The next pair is out before the reply, so the session's next hook never finds us busy.
            self._renew_pair()
        pair.close(encode(outcome.answer))
        tidy_up(hook, outcome, context, self.run, self.root)
        return not outcome.ends_session

    def _fork(self, request: LauncherRequest, clock: Clock) -> None:
        """Leave a call to a copy of this process, which judges it from the start.

        The clock runs on, since its start is what tells when a finished tool ran.
        """
        pair = self._renew_pair()
        pair.keep_launcher_waiting()
        shfmt.stop_waiting()
        if pid := os.fork():
            self._forks.append(pid)
            pair.let_go()
            return
        try:
            os.close(self._lock)
            self.pair.let_go()
            unwind_when_ended()
            if pair.ask_to_run_programs():
                self._answer(request, pair, clock, is_fork=True)
        finally:
            os._exit(0)


def _load_ahead() -> None:
    """Import all that the default bundles need sooner or later, so that no call waits for it."""
    import subprocess  # noqa: F401 (the others import it late)

    from cpo_plugin import engine, git, secrets, shell, undo
    from cpo_plugin.engine import stores
    from cpo_plugin.language import effects, values
    from cpo_plugin.shell import git as git_commands
    from cpo_plugin.shell import handlers, inline, recipes

    for_shell_text = (shell, git_commands, handlers, inline, recipes)
    for package in (engine, stores, git, effects, values, secrets, undo, *for_shell_text):
        for module in pkgutil.iter_modules(package.__path__):
            importlib.import_module(f"{package.__name__}.{module.name}")


def _clock_for(pair: PipePair) -> Clock:
    """Make a clock that keeps a slow call's launcher waiting, and raises once if that has gone."""
    slow_at = time.monotonic() + SLOW_SECONDS

    def on_tick() -> None:
        nonlocal slow_at
        if time.monotonic() > slow_at and not pair.keep_launcher_waiting():
            slow_at = math.inf
            raise _Cancelled

    return Clock(on_tick)


@lru_cache(maxsize=8)
def _read_environment(printed: bytes) -> Environment:
    return Environment(exports.parse(printed))


def _idle_seconds(slot: str) -> float:
    """Say how long a worker waits for a call. CPO_WORKER_IDLE can only shorten that."""
    usual = IDLE_SECONDS if slot == "1" else SPARE_IDLE_SECONDS
    return min(usual, float(PROCESS.get("CPO_WORKER_IDLE") or usual))


def _peak_memory() -> int:
    """Give the most memory that this process has held, in bytes."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024  # Linux counts in kilobytes
