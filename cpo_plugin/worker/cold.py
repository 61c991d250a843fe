"""One hook in a process of its own: the path that always works, and that starts the worker."""

import contextlib
import gc
import os
import signal
import sys

from cpo_plugin.engine.context import RunContext
from cpo_plugin.host.hook import Handled, handle
from cpo_plugin.worker import folder

REFUSED = 3  # the launcher turns it into the host's 2


def main() -> None:
    hook, call_id, run, root = sys.argv[1:]
    gc.disable()
    # One stray line on stdout makes the host fail open, so only the answer gets near it.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    # Unwinding ends the programs that policies have started.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    context = RunContext(live=True, call_id=call_id, retry=bool(call_id))
    handled = handle(hook, sys.stdin.buffer.read(), context)
    with answers:
        answers.write(handled.answer.stdout)
    sys.stderr.buffer.write(handled.answer.stderr)
    sys.stderr.flush()
    with contextlib.suppress(OSError):  # speed is all that depends on these
        tidy_up(hook, handled, context, run, root)
        if hook != "SessionEnd" and os.environ.get("CPO_WORKER") != "0":
            folder.prepare(run)
            folder.start_worker(run, root)
    os._exit(REFUSED if handled.answer.status else 0)


def tidy_up(hook: str, handled: Handled, context: RunContext, run: str, root: str) -> None:
    for chore in context.afterwards:
        chore()
    if hook == "SessionEnd":
        folder.close(run)
    elif handled.in_force:
        from cpo_plugin.worker.idle import write_idle_list, write_watch_list

        folder.prepare(run)
        write_idle_list(run, root, *handled.in_force)
        write_watch_list(run, *handled.in_force)
