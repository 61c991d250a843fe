"""Time limits that interrupt anything, a runaway regular expression included."""

import contextlib
import math
import signal
import sys
import time
from collections.abc import Callable, Iterator

TICK_SECONDS = 0.05
# Whether a hook's start tells when its event happened. PowerShell may take seconds to get there.
HOOKS_START_PROMPTLY = sys.platform != "win32"

if sys.platform == "win32":
    from cpo_plugin.system.windows.timer import SIGNAL, ticking
else:
    SIGNAL = signal.SIGALRM

    @contextlib.contextmanager
    def ticking(seconds: float) -> Iterator[None]:
        """Have SIGNAL sent at this interval."""
        signal.setitimer(signal.ITIMER_REAL, seconds, seconds)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)


def is_before(stamp_ns: int, time_ns: int) -> bool:
    """Whether a file's time stamp was surely made before a time."""
    # A file system stamps files from a clock that ticks. Some keep only whole or even seconds.
    tick_ns = 20_000_000 if stamp_ns % 10**9 else 2 * 10**9
    return stamp_ns < time_ns - tick_ns


class OutOfTime(BaseException):
    """A step passed its deadline. Not an Exception, so that no library swallows it."""


class Clock:
    """Enforces deadlines with a timer signal that ticks every TICK_SECONDS.

    Setting a deadline takes no system call, so a thousand cheap steps can each have one.
    """

    def __init__(self, on_tick: Callable[[], None] = lambda: None) -> None:
        """`on_tick` is called in the midst of whatever runs, and may raise to end that."""
        self.started = time.monotonic()
        self.deadline = math.inf
        self._on_tick = on_tick

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        """Keep the timer ticking within this block. Only the main thread can."""
        previous_handler = signal.signal(SIGNAL, self._tick)
        try:
            with ticking(TICK_SECONDS):
                yield
        finally:
            signal.signal(SIGNAL, previous_handler)

    def limit(self, seconds: float) -> "TimeLimit":
        """Return a context manager that raises OutOfTime in its block after `seconds`."""
        return TimeLimit(self, seconds)

    def _tick(self, *_: object) -> None:
        """Raise in whatever code is running, if its time is up. A deadline raises only once."""
        self._on_tick()
        if time.monotonic() > self.deadline:
            self.deadline = math.inf
            raise OutOfTime


class TimeLimit:
    """One deadline on a clock. An enclosing deadline that is sooner stays in force."""

    # A class, since `contextlib.contextmanager` takes longer than evaluating a simple policy.
    __slots__ = ("_clock", "_enclosing", "_seconds")

    def __init__(self, clock: Clock, seconds: float) -> None:
        self._clock = clock
        self._seconds = seconds
        self._enclosing = math.inf

    def __enter__(self) -> None:
        self._enclosing = self._clock.deadline
        self._clock.deadline = min(self._enclosing, time.monotonic() + self._seconds)

    def __exit__(self, *_: object) -> None:
        self._clock.deadline = self._enclosing
