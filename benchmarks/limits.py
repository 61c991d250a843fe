"""Time and peak memory of one hook on input of the usual size, ten times that, and past a limit."""

import sys

from benchmarks.rig import COLD, Json, bash, scratch

CONTENT_RULE = (
    '[[policy]]\nid = "a"\non = "file.write"\nwhen.data.added.contains = "TODO"\nthen.deny = "No."'
)
# The peak of the largest process that the hook started, in kilobytes on Linux.
_MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:])
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(time.perf_counter() - started, peak, file=sys.stderr)
"""


def write(lines: int) -> Json:
    content = "".join(f"value_{n:08} = compute(first, second)\n" for n in range(lines))
    return {
        "tool_name": "Write",
        "tool_input": {"file_path": "{project}/new.py", "content": content},
    }


def calls() -> dict[str, Json]:
    return {
        **{f"Write of {n:,} lines": write(n) for n in (1000, 10_000, 100_000, 1_000_000)},
        **{
            f"heredoc of {n:,} lines": bash("cat > a <<E\n" + "a line of some text\n" * n + "E")
            for n in (100, 1000, 500_000)
        },
        **{
            f"chain of {n:,} &&": bash(" && ".join(["make x"] * n)) for n in (10, 100, 1000, 10_000)
        },
        **{f"{n:,} lines of commands": bash("make x\n" * n) for n in (30, 300, 30_000)},
        **{f"$( ) nested {n:,} deep": bash("echo $(" * n + "x" + ")" * n) for n in (2, 20, 5000)},
        "16 MB of empty JSON lists": {
            "tool_name": "mcp__s__t",
            "tool_input": {"a": [[]] * 4_000_000},
        },
    }


def main() -> None:
    print("| input | seconds | peak MB | answer |\n|---|---|---|---|")
    with scratch() as rig:
        rig.write(".claude/policies/content.toml", CONTENT_RULE)
        rig.fire("PreToolUse", bash("ls"), COLD)
        for name, call in calls().items():
            argv = [sys.executable, "-c", _MEASURE, *rig.argv("PreToolUse")]
            _, out, err = rig.run(argv, rig.payload("PreToolUse", call), COLD).answer
            seconds, kilobytes = map(float, err.split()[-2:])
            print(
                f"| {name} | {seconds:.2f} | {kilobytes / 1024:.0f} |"
                f" {'refused' if b'deny' in out else 'passed'} |"
            )


if __name__ == "__main__":
    main()
