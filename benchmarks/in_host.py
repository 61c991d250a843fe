"""The time that the plugin adds to each Bash call inside the real Claude Code, run offline."""

import itertools
import json
import statistics
import time
from pathlib import Path

from benchmarks.rig import ROOT, Rig, scratch
from tests.lab.session import run_session
from tests.lab.supplies import claude_code

FEW, MANY, ROUNDS = 5, 105, 5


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
    """A short session is subtracted from a long one, which leaves out the cost of starting."""
    with scratch() as rig:
        plugins = {"no plugin": None, "idle": doing_nothing(rig.data / "idle"), "CPO": ROOT}
        per_call: dict[str, list[float]] = {name: [] for name in plugins}
        session_ms(rig, 1, ROOT)
        for _, (name, plugin) in itertools.product(range(ROUNDS), plugins.items()):
            extra = session_ms(rig, MANY, plugin) - session_ms(rig, FEW, plugin)
            per_call[name].append(extra / (MANY - FEW))
    without, idle, with_cpo = map(statistics.median, per_call.values())
    print(
        f"\nA Bash call inside Claude Code: {without:.0f} ms with no plugin, {idle:.0f} ms with"
        f" hooks that do nothing, {with_cpo:.0f} ms with CPO."
    )
    print(f"CPO adds {(with_cpo - without) / (idle - without):.1f} times what those hooks add.")


if __name__ == "__main__":
    main()
