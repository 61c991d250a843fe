"""Answers one hook in a process of its own: the path that always works, and starts the worker."""

import contextlib
import os
import signal
import sys
import time
from functools import partial

from cpo_plugin import LOADED_AT
from cpo_plugin.agents.hook import HookOutcome, handle
from cpo_plugin.engine.context import RunContext
from cpo_plugin.paths.pure import with_slashes
from cpo_plugin.worker import folder
from cpo_plugin.worker.bytecode import BytecodeCache

REFUSED = 3  # the launcher turns it into the host's 2


def main(bytecode: BytecodeCache) -> None:
    """Answer the payload on stdin, and exit. `call_id` is set if a worker had the call first."""
    hook, run, root = map(with_slashes, sys.argv[1:4])
    call_id = "".join(sys.argv[4:])
    # One stray line on stdout makes the host fail open, so only the answer gets near it.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    unwind_when_ended()

    context = RunContext(live=True, call_id=call_id, retry=bool(call_id))
    context.clock.started = LOADED_AT - _time_with_worker(run, call_id)
    outcome = handle(hook, sys.stdin.buffer.read(), context, partial(folder.leave_watch_list, run))
    with answers:
        answers.write(outcome.answer.stdout)
    sys.stderr.buffer.write(outcome.answer.stderr)
    sys.stderr.flush()

    # Speed is all that depends on these. After a failure the launcher would print a second answer,
    # and the host could then read neither.
    with contextlib.suppress(Exception):
        tidy_up(hook, outcome, context, run, root)
        wants_worker = folder.HAS_WORKERS and context.environment.get("CPO_WORKER") != "0"
        if wants_worker and not outcome.ends_session:
            folder.prepare(run)
            folder.start_worker(run, root)
        bytecode.add_missing()
    os._exit(REFUSED if outcome.answer.status else 0)


def unwind_when_ended() -> None:
    """Have a request to end raise an exception, which ends the programs that policies started."""
    if sys.platform != "win32":
        for number in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.default_int_handler)


def _time_with_worker(run: str, call_id: str) -> float:
    """Say for how many seconds the hook had waited for a worker that died, by its claim."""
    try:
        claimed_at = os.stat(f"{run}/{call_id.partition('-')[2]}.claim").st_mtime
    except OSError:
        return 0
    return max(0, time.time() - claimed_at)


def tidy_up(hook: str, outcome: HookOutcome, context: RunContext, run: str, root: str) -> None:
    """Do what can wait until the answer is out, and bring the run folder up to date."""
    for chore in context.afterwards:
        chore()
    if outcome.ends_session:
        folder.close(run)
    elif outcome.in_force and folder.HAS_WORKERS:
        from cpo_plugin.worker import idle  # late: a hook that is judged has no use for it

        rules, found = outcome.in_force
        folder.prepare(run)
        idle.write_idle_list(run, root, rules, found, context.environment)
