"""The time that the plugin adds to each Bash call inside the real Claude Code, run offline."""

import itertools
import json
import statistics
from datetime import datetime
from pathlib import Path

from benchmarks.rig import ROOT, Rig, scratch
from tests.lab.session import run_session
from tests.lab.supplies import claude_code

CALLS, WARM_UP_CALLS, ROUNDS = 55, 5, 8


def call_times(rig: Rig, plugin: Path | None) -> list[float]:
    """Run a session, and give the milliseconds from each call's result to the next one's."""
    script = [{"tool": "Bash", "input": {"command": f"echo {n} | cat"}} for n in range(CALLS)]
    session = run_session(
        claude_code(),
        rig.project,
        script,
        home=rig.home,
        plugin=plugin,
        args=["--allowedTools", "Bash"],
    )
    if [result.text for result in session.results] != [str(n) for n in range(CALLS)]:
        raise SystemExit(f"the calls did not run: {session.results[:1]}")
    results = [event for event in session.events if event.get("type") == "user"]
    moments = [datetime.fromisoformat(event["timestamp"]) for event in results[WARM_UP_CALLS - 1 :]]
    return [(end - start).total_seconds() * 1000 for start, end in itertools.pairwise(moments)]


def doing_nothing(folder: Path) -> Path:
    """Make a plugin with the same command hooks, whose launcher only reads its input."""
    for name in (".claude-plugin/plugin.json", "hooks/hooks.json"):
        (folder / name).parent.mkdir(parents=True)
        declared = json.loads((ROOT / name).read_text())
        declared.pop("modules", None)
        (folder / name).write_text(json.dumps(declared))
    (folder / "hooks/launch.sh").write_text("exec cat >/dev/null\n")
    return folder


def main() -> None:
    """The three set-ups take turns, so that a change in the machine's load meets them all."""
    with scratch() as rig:
        plugins = {"no plugin": None, "idle": doing_nothing(rig.data / "idle"), "CPO": ROOT}
        per_call: dict[str, list[float]] = {name: [] for name in plugins}
        call_times(rig, ROOT)  # this one installs the runtime
        for _, (name, plugin) in itertools.product(range(ROUNDS), plugins.items()):
            per_call[name] += call_times(rig, plugin)
    without, idle, with_cpo = map(statistics.mean, per_call.values())
    print(
        f"\nA Bash call inside Claude Code: {without:.0f} ms with no plugin, {idle:.0f} ms with"
        f" hooks that do nothing, {with_cpo:.0f} ms with CPO."
    )
    print(f"CPO adds {(with_cpo - without) / (idle - without):.1f} times what those hooks add.")


if __name__ == "__main__":
    main()
