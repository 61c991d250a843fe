"""The worker's resident memory over a long session."""

import argparse
import itertools
from pathlib import Path

from benchmarks.rig import read_calls, resident_mb, scratch


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--calls", type=int, default=20_000)
    args = parser.parse_args()
    with scratch() as rig:
        rig.warm_up()
        for number, call in zip(range(1, args.calls + 1), itertools.cycle(read_calls(args.corpus))):
            rig.fire("PreToolUse", call)
            if number % (args.calls // 8) == 0:
                print(number, *(f"pid {pid}: {resident_mb(pid):.1f} MB" for pid in rig.workers()))


if __name__ == "__main__":
    main()
