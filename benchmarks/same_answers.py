"""Checks a refactoring: another checkout must answer every call alike, byte for byte."""

import argparse
import statistics
import time
from pathlib import Path

from benchmarks.cases import Case, Guard, furnished, launcher, read_cases
from benchmarks.rig import ROOT


def timed_answer(guard: Guard, case: Case, times: list[float]) -> object:
    """The guard's answer. The seconds that it took are added to `times`."""
    started = time.perf_counter()
    reply = guard.answer(case)
    times.append(time.perf_counter() - started)
    return reply


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="the other checkout, after `uv sync` there")
    parser.add_argument("files", nargs="+", type=Path, help="calls, a JSON object a line")
    args = parser.parse_args()
    our_times: list[float] = []
    their_times: list[float] = []
    different = 0
    with furnished() as box:
        ours = Guard(box, launcher(ROOT))
        theirs = Guard(box, launcher(args.other))
        cases = [case for path in args.files for case in read_cases(path, box)]
        for case in cases:
            here = timed_answer(ours, case, our_times)
            there = timed_answer(theirs, case, their_times)
            if here != there:
                different += 1
                print(case.input, f"  here:  {here}", f"  there: {there}", sep="\n")
    ratio = statistics.median(our_times) / statistics.median(their_times)
    print(f"{len(cases)} calls, {different} answered differently")
    print(f"The median hook takes {ratio:.2f} times as long here.")
    raise SystemExit(bool(different))


if __name__ == "__main__":
    main()
