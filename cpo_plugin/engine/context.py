"""What the judging of one call may touch outside itself."""

from collections.abc import Callable, Hashable
from typing import Any

from msgspec import Struct, field

from cpo_plugin.engine.stores.state import State
from cpo_plugin.system import jobs
from cpo_plugin.system.clock import Clock
from cpo_plugin.system.environment import PROCESS, Environment

# Set for the program that answers a `judge`, which may be an agent that runs CPO.
JUDGING_VARIABLE = "CPO_JUDGING"


class HandOver(BaseException):
    """The call does not belong in a warm worker: it needs a process of its own."""


class RunContext(Struct, kw_only=True):
    """The state, the environment and the clock of one call. The defaults make a dry run."""

    state: State = field(default_factory=State)
    # False for a dry run, which starts no program, writes no file and traces every policy.
    live: bool = False
    environment: Environment = PROCESS
    clock: Clock = field(default_factory=Clock)
    # Values to assume, by dotted path.
    given: dict[str, Any] = {}
    # Names the call across a worker's attempt and the retry that follows its death.
    call_id: str = ""
    # Set in that retry.
    retry: bool = False
    # Set in the fork to which a worker has handed the call over. That is never retried.
    in_fork: bool = False
    # Cleaning up, to be done once the answer is out.
    afterwards: list[Callable[[], None]] = []

    # What must not happen twice when the call is evaluated again, after a conflict or a rewrite.
    # How each job ended, by the job and the occasion on which it ran.
    ran: dict[tuple[jobs.Job, Hashable], jobs.JobResult | Exception] = {}
    # For each `once` policy with a program: whether this call won the right to run it.
    claims: dict[str, bool] = {}
    # The lost or replaced files whose copies this call has swept out of the store.
    given_up: list[str] = []

    @property
    def in_worker(self) -> bool:
        """Whether a warm worker judges the call, rather than its fork or the hook's own process."""
        return bool(self.call_id) and not (self.retry or self.in_fork)

    def before_programs(self) -> None:
        """Hand the call over to a fork, if this is a worker.

        A call is tried again if its worker dies, so a program started there could run twice.
        """
        if self.in_worker:
            raise HandOver

    def run_once(self, job: jobs.Job, occasion: Hashable) -> jobs.JobResult | None:
        """Run a job, unless it has run on this occasion. A dry run gets None instead."""
        if not self.live:
            return None
        self.before_programs()
        key = (job, occasion)
        if key not in self.ran:
            try:
                self.ran[key] = jobs.run(job, self.environment)
            except Exception as error:
                self.ran[key] = error
        result = self.ran[key]
        if isinstance(result, Exception):
            raise result
        return result
