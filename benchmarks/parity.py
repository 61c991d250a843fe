"""Checks that the worker and a process of its own answer every call alike, byte for byte."""

import argparse
import json
import uuid
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.rig import COLD, Json, Rig, read_calls, scratch

# It names each file once, so of two equal calls only the first gets it.
ONE_TIME_NOTICE = "CPO's checkpoints leave out"


def compare(rig: Rig, call: Json) -> str:
    """Send a call both ways: "same", "different", or "notice" if only that one differs."""
    warm = call | {"tool_use_id": str(uuid.uuid4())}
    cold = call | {"tool_use_id": str(uuid.uuid4())}
    from_worker = rig.fire("PreToolUse", warm).answer
    from_process = rig.fire("PreToolUse", cold, COLD).answer
    # Without their results, the calls' checkpoints would stay open and fill the store.
    rig.fire("PostToolUse", warm)
    rig.fire("PostToolUse", cold)
    if from_worker == from_process:
        return "same"
    if without_notice(*from_worker) == without_notice(*from_process):
        return "notice"
    return "different"


def without_notice(status: int, stdout: bytes, stderr: bytes) -> tuple[int, Json, bytes]:
    answer = json.loads(stdout or "{}")
    if answer.get("systemMessage", "").startswith(ONE_TIME_NOTICE):
        del answer["systemMessage"]
    return status, answer, stderr


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="calls, a JSON object a line")
    files = parser.parse_args().files
    calls = [call for path in files for call in read_calls(path)]
    with scratch() as rig, ThreadPoolExecutor(2) as pool:
        rig.warm_up()
        results = list(pool.map(partial(compare, rig), calls))
        workers = len(rig.workers())
    for call, result in zip(calls, results, strict=True):
        if result != "same":
            print(f"{result}: {call}")
    print(
        f"{len(calls)} calls, {results.count('different')} answered differently,"
        f" {results.count('notice')} more only in a one-time notice, {workers} workers"
    )
    raise SystemExit("different" in results or not workers)


if __name__ == "__main__":
    main()
