"""What both hooks of a writing call cost among 50,000 files, beside one `git status`."""

import statistics
import time

from benchmarks.rig import Rig, bash, scratch

FILES = 50_000
USUAL_DIRTY_FILES = 100
ROUNDS = 20
WATCHING = '[[policy]]\nid = "added"\non = "file.written"\nthen.steer = "{data.added}"\n'


def name_of(number: int) -> str:
    return f"pkg{number % 50}/mod{number % 1000}/file{number}.py"


def measure(rig: Rig, title: str) -> None:
    """Time calls that each edit a file, then check that a loss would have been told."""
    rig.warm_up()
    status, hooks = [], []
    for number in range(ROUNDS):
        status.append(rig.run(["git", "status", "--porcelain", "-uall"]).ms)
        before = rig.fire("PreToolUse", bash("./build"))
        with (rig.project / name_of(number)).open("a") as file:
            file.write(f"y = {time.time()}\n")
        hooks.append(before.ms + rig.fire("PostToolUse", bash("./build")).ms)
    notes = rig.write("notes.txt", title)
    rig.fire("PreToolUse", bash("./build"))
    notes.unlink()
    if b"cpo undo" not in rig.fire("PostToolUse", bash("./build")).answer[1]:
        raise SystemExit("a loss was missed")
    unit, both = statistics.median(status), statistics.median(hooks)
    print(f"| {title} | {unit:.0f} | {both:.0f} | {both / unit:.2f} |")


def make_dirty(rig: Rig, count: int) -> None:
    for number in range(count):
        rig.write(name_of(number), f"x = {number}  # not committed\n" * 100)


def main() -> None:
    print("| | git status, ms | both hooks, ms | times git status |\n|---|---|---|---|")
    with scratch() as rig:
        for number in range(FILES):
            rig.write(name_of(number), f"x = {number}\n")
        rig.commit()
        for count in (USUAL_DIRTY_FILES, 10 * USUAL_DIRTY_FILES):
            make_dirty(rig, count)
            measure(rig, f"the defaults, {count:,} dirty files")
        rig.write(".claude/policies/watch.toml", WATCHING)
        rig.commit()
        measure(rig, "with a policy on every written file")


if __name__ == "__main__":
    main()
