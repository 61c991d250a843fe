"""Checks that the worker and a process of its own answer every call alike, byte for byte."""

import argparse
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.rig import COLD, Json, read_calls, scratch


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="calls, a JSON object a line")
    files = parser.parse_args().files
    calls = [call for path in files for call in read_calls(path)]
    with scratch() as rig, ThreadPoolExecutor(2) as pool:
        rig.warm_up()

        def differs(call: Json) -> bool:
            warm = call | {"tool_use_id": str(uuid.uuid4())}
            cold = call | {"tool_use_id": str(uuid.uuid4())}
            from_worker = rig.fire("PreToolUse", warm).answer
            from_process = rig.fire("PreToolUse", cold, COLD).answer
            # Without their results, the calls' checkpoints would stay open and fill the store.
            rig.fire("PostToolUse", warm)
            rig.fire("PostToolUse", cold)
            return from_worker != from_process

        different = [
            call for call, result in zip(calls, pool.map(differs, calls), strict=True) if result
        ]
        workers = len(rig.workers())
    print(
        f"{len(calls)} calls, {len(different)} answered differently, {workers} workers",
        *different,
        sep="\n",
    )
    raise SystemExit(bool(different) or not workers)


if __name__ == "__main__":
    main()
