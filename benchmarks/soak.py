"""Parallel sessions, while workers are killed at random and policy files are rewritten."""

import argparse
import contextlib
import json
import os
import random
import signal
import subprocess
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

from benchmarks.rig import Rig, bash, scratch

POLICIES = """
[[policy]]
id = "count"
on = "shell.exec"
then = {{ add.calls = 1, log = "{{data.command}}" }}

[[policy]]
id = "refuse"
on = "shell.exec"
when.command = "forbidden"
then.deny = "Edition {edition}."
"""


def save_policies(rig: Rig, edition: int) -> None:
    draft = rig.write(".claude/policies/.draft", POLICIES.format(edition=edition))
    draft.replace(draft.with_name("soak.toml"))


def disturb(rig: Rig, editions: list[int], stop: threading.Event) -> int:
    chance, kills = random.Random(0), 0
    while not stop.wait(chance.uniform(0.05, 0.4)):
        if chance.random() < 0.15:
            save_policies(rig, editions[-1] + 1)
            editions.append(editions[-1] + 1)
        elif workers := rig.workers():
            with contextlib.suppress(ProcessLookupError):
                os.kill(chance.choice(workers), signal.SIGKILL)
                kills += 1
    return kills


def wrong_verdicts(rig: Rig, session: str, calls: int, editions: list[int]) -> int:
    wrong = 0
    for number in range(calls):
        refused, saved = number % 3 == 0, editions[-1]
        command = f"{'forbidden' if refused else 'echo'} {session} {number}"
        status, out, err = rig.fire("PreToolUse", bash(command) | {"session_id": session}).answer
        current = (f"Edition {n}. [soak/refuse]".encode() for n in range(saved, editions[-1] + 2))
        right = any(reason in out for reason in current) if refused else not out
        wrong += bool(status or err or not right)
    rig.fire("SessionEnd", {"session_id": session, "reason": "other"})
    return wrong


def processes_left(rig: Rig) -> int:
    time.sleep(2)
    listing = subprocess.run(["ps", "-axww", "-o", "args="], capture_output=True, text=True).stdout
    return sum(str(rig.data) in line for line in listing.splitlines())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=8)
    parser.add_argument("--calls", type=int, default=5000)
    args = parser.parse_args()
    each, editions, stop = args.calls // args.sessions, [0], threading.Event()
    sessions = [str(uuid.uuid4()) for _ in range(args.sessions)]
    with scratch() as rig, ThreadPoolExecutor(args.sessions + 1) as pool:
        save_policies(rig, 0)
        rig.fire("SessionStart", env={"CPO_WORKER": "0"})
        kills = pool.submit(disturb, rig, editions, stop)
        try:
            wrong = sum(pool.map(lambda s: wrong_verdicts(rig, s, each, editions), sessions))
        finally:
            stop.set()
        store = rig.home / ".claude/cpo"
        states = (json.loads((store / f"state/{s}.json").read_text()) for s in sessions)
        lines = [
            line for log in store.glob("audit.jsonl*") for line in log.read_text().splitlines()
        ]
        logged = [
            r["reason"] for r in map(json.loads, lines) if r["verdict"] == "log"
        ]  # a torn line raises
        faults = {
            "wrong verdicts": wrong,
            "state writes lost or doubled": sum(
                abs(s["bundles"]["soak"]["calls"] - each) for s in states
            ),
            "log records lost": each * args.sessions - len(set(logged)),
            "log records doubled": len(logged) - len(set(logged)),
            "processes left": processes_left(rig),
        }
    print(
        f"{each * args.sessions} calls, {kills.result()} kills, {editions[-1]} rewrites: {faults}"
    )
    raise SystemExit(any(faults.values()))


if __name__ == "__main__":
    main()
