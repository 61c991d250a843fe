"""What it costs to find a shell's writes in a repository of 50,000 files, beside git's own time."""

import statistics
from collections import defaultdict

from benchmarks.rig import bash, scratch

FILES = 50_000
ROUNDS = 30
POLICY = '[[policy]]\nid = "added"\non = "file.written"\nthen.steer = "{data.added}"\n'


def main() -> None:
    rows: dict[str, list[float]] = defaultdict(list)
    with scratch() as rig:
        for number in range(FILES):
            rig.write(f"pkg{number % 50}/mod{number % 1000}/file{number}.py", f"x = {number}\n")
        rig.write(".claude/policies/watch.toml", POLICY)
        rig.commit()
        rig.warm_up()
        rig.git("status")
        for number in range(ROUNDS):
            rows["git status"].append(rig.run(["git", "status", "--porcelain", "-uall"]).ms)
            rows["the hook before the command"].append(rig.fire("PreToolUse", bash("make")).ms)
            rig.write(f"pkg{number}/mod{number}/file{number}.py", f"changed {number}\n")
            after = rig.fire("PostToolUse", bash("make"))
            if f'"changed {number}"'.encode() not in after.answer[1]:
                raise SystemExit(f"the change was missed: {after.answer}")
            rows["the hook after it"].append(after.ms)
    unit = statistics.median(rows["git status"])
    print("| | median ms | times git status |\n|---|---|---|")
    for name, times in rows.items():
        print(
            f"| {name} | {statistics.median(times):.0f} | {statistics.median(times) / unit:.2f} |"
        )


if __name__ == "__main__":
    main()
