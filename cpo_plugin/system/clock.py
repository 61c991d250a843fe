"""Time limits that interrupt anything, a runaway regular expression included."""

import contextlib
import math
import signal
import time
from collections.abc import Iterator

TICK_SECONDS = 0.05


class OutOfTime(BaseException):
    """A step passed its deadline. Not an Exception, so that no library swallows it."""


class HandOver(BaseException):
    """The call does not belong in a warm worker: the hook's own process must judge it."""


class Clock:
    """Setting a deadline is one assignment, so a thousand cheap steps can each have one."""

    def __init__(self, hand_over_after: float = math.inf) -> None:
        self.started = time.monotonic()
        self.deadline = math.inf
        self.hand_over_at = self.started + hand_over_after

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        previous = signal.signal(signal.SIGALRM, self._tick)
        signal.setitimer(signal.ITIMER_REAL, TICK_SECONDS, TICK_SECONDS)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, previous)

    def _tick(self, *_: object) -> None:
        now = time.monotonic()
        if now > self.hand_over_at:
            self.hand_over_at = self.deadline = math.inf
            raise HandOver
        if now > self.deadline:
            self.deadline = math.inf
            raise OutOfTime
