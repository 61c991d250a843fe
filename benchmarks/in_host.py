"""The time that the plugin adds to each Bash call inside the real Claude Code, run offline."""

import itertools
import statistics
import time
from pathlib import Path

from benchmarks.rig import BARE_PYTHON, ROOT, Rig, scratch
from tests.lab.session import run_session
from tests.lab.supplies import claude_code

FEW, MANY, ROUNDS = 5, 65, 5


def session_ms(rig: Rig, calls: int, plugin: Path | None) -> float:
    script = [{"tool": "Bash", "input": {"command": f"echo {n} | cat"}} for n in range(calls)]
    started = time.perf_counter()
    session = run_session(
        claude_code(),
        rig.project,
        script,
        home=rig.home,
        plugin=plugin,
        args=["--allowedTools", "Bash"],
    )
    if [result.text for result in session.results] != [str(n) for n in range(calls)]:
        raise SystemExit(f"the calls did not run: {session.results[:1]}")
    return (time.perf_counter() - started) * 1000


def main() -> None:
    """A short session is subtracted from a long one, which leaves out the cost of starting."""
    per_call: dict[Path | None, list[float]] = {None: [], ROOT: []}
    with scratch() as rig:
        session_ms(rig, 1, ROOT)
        for _, plugin in itertools.product(range(ROUNDS), per_call):
            extra = session_ms(rig, MANY, plugin) - session_ms(rig, FEW, plugin)
            per_call[plugin].append(extra / (MANY - FEW))
        unit = statistics.median(rig.run(BARE_PYTHON).ms for _ in range(100))
    without, with_cpo = map(statistics.median, per_call.values())
    added = with_cpo - without
    print(
        f"\nA Bash call inside Claude Code: {without:.0f} ms without CPO, {with_cpo:.0f} ms with"
        " it."
    )
    print(f"Added: {added:.0f} ms, or {added / unit:.1f} units, for all the call's hooks together.")


if __name__ == "__main__":
    main()
