"""What a hook costs, as whole processes, in units of a bare Python start in the same run."""

import argparse
import contextlib
import random
import shutil
import statistics
import subprocess
from collections import defaultdict
from pathlib import Path

from benchmarks.rig import (
    AGENTS,
    BARE_PYTHON,
    COLD,
    ROOT,
    Rig,
    bash,
    percentile,
    read_calls,
    scratch,
)

RIVAL = "cc-safety-net@2.4.5"
SLOW_ROWS_EVERY = 10
OTHER_AGENTS_EVERY = 3
DOES_NOTHING = ["/bin/sh", "-c", "exec /bin/sh -c 'exec cat >/dev/null'"]
_RULE_SHAPES = (
    'on = "shell.exec"\nwhen.command = "tool{n} deploy"',
    'on = "shell.exec"\nwhen.command = {{ is = "git", flags = "--option{n}" }}',
    "on = \"shell.exec\"\nwhen.data.command.matches = 'danger{n}\\b'",
    'on = ["file.write", "file.read"]\npaths = ["area{n}/**"]',
    'on = "net.fetch"\nwhen.data.host = "host{n}.example"',
)


def add_policies(rig: Rig, count: int) -> None:
    for file in range(count // 50):
        rules = (
            "[[policy]]\nid ="
            f' "rule{n}"\n{_RULE_SHAPES[n % len(_RULE_SHAPES)].format(n=n)}\nthen.deny = "No."\n'
            for n in range(file * 50, file * 50 + 50)
        )
        rig.write(f".claude/policies/many{file}.toml", "\n".join(rules))
    rig.commit()


def install_rival() -> list[str] | None:
    folder = ROOT / ".cache" / RIVAL
    if not folder.exists() and shutil.which("npm"):
        subprocess.run(
            ["npm", "install", "--prefix", folder, RIVAL], capture_output=True, check=True
        )
    program = folder / "node_modules/.bin/cc-safety-net"
    return [str(program), "hook", "--coding-cli"] if program.exists() else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="shell commands, a JSON object a line")
    parser.add_argument("--sample", type=int)
    parser.add_argument("--no-rival", action="store_true")
    args = parser.parse_args()
    calls = read_calls(args.corpus)
    calls = random.Random(0).sample(calls, args.sample or len(calls))
    rival = None if args.no_rival else install_rival()
    rows: dict[str, list[float]] = defaultdict(list)
    with contextlib.ExitStack() as stack:
        usual, crowded = stack.enter_context(scratch()), stack.enter_context(scratch())
        add_policies(crowded, 1000)
        for agent in AGENTS:  # the first call starts that agent's worker
            usual.fire_as(agent, bash("true"))
        usual.warm_up()
        crowded.warm_up()
        if (
            b"many0/rule0"
            not in crowded.fire(
                "PreToolUse", {"tool_name": "Bash", "tool_input": {"command": "tool0 deploy"}}
            ).answer[1]
        ):
            raise SystemExit("the 1,000 policies are not in force")
        # The rows take turns, so that a change in the machine's load meets them all alike.
        for number, call in enumerate(calls):
            rows["bare Python"].append(usual.run(BARE_PYTHON).ms)
            rows["Bash PreToolUse"].append(usual.fire("PreToolUse", call).ms)
            # Without its result, the call's checkpoint would stay open.
            rows["Bash PostToolUse"].append(usual.fire("PostToolUse", call).ms)
            rows["a hook that does nothing"].append(usual.run(DOES_NOTHING).ms)
            rows["a hook that no policy watches"].append(usual.fire("MessageDisplay").ms)
            rows["Bash PreToolUse, 1,000 more policies"].append(crowded.fire("PreToolUse", call).ms)
            crowded.fire("PostToolUse", call)
            if number % OTHER_AGENTS_EVERY == 0:
                for agent in AGENTS:
                    rows[f"the same call in {agent}"].append(usual.fire_as(agent, call).ms)
                    usual.fire_as(agent, call, has_run=True)
            if number % SLOW_ROWS_EVERY == 0:
                rows["Bash PreToolUse, CPO_WORKER=0"].append(
                    usual.fire("PreToolUse", call, COLD).ms
                )
                usual.fire("PostToolUse", call)
                if rival:
                    rows[RIVAL].append(usual.run(rival, usual.payload("PreToolUse", call)).ms)
    unit = statistics.median(rows["bare Python"])
    print("| | calls | median ms | median units | p99 units |\n|---|---|---|---|---|")
    for name, times in rows.items():
        median = statistics.median(times)
        print(
            f"| {name} | {len(times)} | {median:.1f} | {median / unit:.2f} |"
            f" {percentile(times, 99) / unit:.2f} |"
        )


if __name__ == "__main__":
    main()
