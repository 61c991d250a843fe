"""What one judgement may touch."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct, field

from cpo_plugin.engine.stores.state import State
from cpo_plugin.system.clock import Clock, HandOver
from cpo_plugin.system.environment import PROCESS, Environment


class RunContext(Struct, kw_only=True):
    """The defaults make a dry run: no program, no file written, a trace of every step."""

    state: State = field(default_factory=State)
    live: bool = False
    environment: Environment = PROCESS
    clock: Clock = field(default_factory=Clock)
    # Values to assume, by dotted path.
    given: dict[str, Any] = {}
    # Names the call across a worker's attempt and the retry that follows its death.
    call_id: str = ""
    retry: bool = False
    # Cleaning up, to be done once the answer is out.
    afterwards: list[Callable[[], None]] = []

    @property
    def in_worker(self) -> bool:
        return bool(self.call_id) and not self.retry

    def before_programs(self) -> None:
        """A worker starts no policy's program, so its death can never make one run twice."""
        if self.in_worker:
            raise HandOver
