"""Parallel sessions of four agents, with kills, policy rewrites, source updates and undo."""

import argparse
import contextlib
import itertools
import json
import os
import random
import signal
import subprocess
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

from benchmarks.rig import AGENTS, ROOT, Json, Rig, Timed, bash, scratch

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


PINNED = """
[[policy]]
id = "refuse"
on = "shell.exec"
when.command = "outlawed"
then.deny = "Release {release}."
"""


class Versions:
    """The latest edition of the project's policy and release of the source that are in force."""

    edition = 0
    release = 0


def cpo(rig: Rig, *args: str) -> bytes:
    status, out, err = rig.run([f"{ROOT}/bin/cpo", *args]).answer
    if status:
        raise SystemExit(f"cpo {' '.join(args)} failed: {(out + err).decode()}")
    return out


def publish(rig: Rig, release: int) -> str:
    """Commit a release of the source, and return its URL."""
    folder = rig.write("../rules/policies/house.toml", PINNED.format(release=release)).parents[1]
    for args in (["init"], ["add", "."], ["commit", "-m", "Release"]):
        rig.git("-C", str(folder), *args)
    return f"file://{folder.resolve()}"


def save_policies(rig: Rig, edition: int) -> None:
    draft = rig.write(".claude/policies/.draft", POLICIES.format(edition=edition))
    draft.replace(draft.with_name("soak.toml"))


def disturb(rig: Rig, versions: Versions, stop: threading.Event) -> int:
    """Kill workers, rewrite the policy and update the source. Return the number of kills."""
    chance, kills = random.Random(0), 0
    # Any faster, and two cores would do little but start new workers.
    while not stop.wait(chance.uniform(0.1, 1.4)):
        draw = chance.random()
        if draw < 0.02:
            publish(rig, versions.release + 1)
            cpo(rig, "update")
            versions.release += 1
        elif draw < 0.1:
            save_policies(rig, versions.edition + 1)
            versions.edition += 1
        elif workers := rig.workers():
            with contextlib.suppress(ProcessLookupError):
                os.kill(chance.choice(workers), signal.SIGKILL)
                kills += 1
    return kills


class Session:
    """One agent's session, which counts what goes wrong in it."""

    def __init__(self, rig: Rig, agent: str, versions: Versions) -> None:
        self.id = str(uuid.uuid4())
        self.wrong_verdicts = 0
        self.undone = 0
        self.unrestored = 0
        self._rig = rig
        self._agent = agent
        self._versions = versions

    def run(self, calls: int, undo_every: int) -> None:
        for number in range(calls):
            if number % undo_every == undo_every - 1:
                self._lose_and_restore(number)
            else:
                self._judge(number)
        self._rig.fire("SessionEnd", {"session_id": self.id, "reason": "other"})

    def _send(self, command: str, number: int, has_run: bool = False) -> Timed:
        fields: Json = bash(command) | {"session_id": self.id, "tool_use_id": f"t{number}"}
        if self._agent == "claude":
            return self._rig.fire("PostToolUse" if has_run else "PreToolUse", fields)
        return self._rig.fire_as(self._agent, fields, has_run)

    def _judge(self, number: int) -> None:
        program = ("forbidden", "echo", "outlawed", "echo")[number % 4]
        counter = "edition" if program == "forbidden" else "release"
        saved = getattr(self._versions, counter)
        status, out, err = self._send(f"{program} {self.id} {number}", number).answer
        # One more may have been saved, and not yet counted.
        current = range(saved, getattr(self._versions, counter) + 2)
        is_right = any(f"{counter.title()} {n}. [".encode() in out for n in current)
        if program == "echo":
            is_right = not out
        self.wrong_verdicts += bool(status or err or not is_right)

    def _lose_and_restore(self, number: int) -> None:
        text = f"{self.id} {number}"
        path = self._rig.write(f"work/{self.id}.txt", text)
        command = f"tidy {text}"
        self._send(command, number)
        path.unlink()
        self._send(command, number, has_run=True)
        said = cpo(self._rig, "undo", "--path", str(path), "--yes")
        self.undone += 1
        if not path.exists() or path.read_text() != text:
            self.unrestored += 1
            print(f"not restored: {text}; undo said {said!r}")


def processes_left(rig: Rig) -> int:
    time.sleep(4)
    listing = subprocess.run(["ps", "-axww", "-o", "args="], capture_output=True, text=True).stdout
    return sum(str(rig.data) in line for line in listing.splitlines())


def count_faults(rig: Rig, sessions: list[Session], calls: int) -> dict[str, int]:
    store = rig.home / ".claude/cpo"
    states = [json.loads((store / f"state/{it.id}.json").read_text()) for it in sessions]
    lines = [line for log in store.glob("audit.jsonl*") for line in log.read_text().splitlines()]
    # A torn line raises.
    logged = [record["reason"] for record in map(json.loads, lines) if record["verdict"] == "log"]
    # The log forgets its oldest records, so each session is checked from its first that is left.
    numbers: dict[str, set[int]] = {it.id: set() for it in sessions}
    for reason in logged:
        _, session, number = reason.split()
        numbers[session].add(int(number))
    return {
        "wrong verdicts": sum(it.wrong_verdicts for it in sessions),
        "state writes lost or doubled": sum(
            abs(state["bundles"]["soak"]["calls"] - calls) for state in states
        ),
        "log records lost": sum(calls - min(each) - len(each) for each in numbers.values()),
        "log records doubled": len(logged) - len(set(logged)),
        "files not restored": sum(it.unrestored for it in sessions),
        "processes left": processes_left(rig),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=8)
    parser.add_argument("--calls", type=int, default=50_000)
    parser.add_argument("--undo-every", type=int, default=200)
    args = parser.parse_args()
    each, versions, stop = args.calls // args.sessions, Versions(), threading.Event()
    agents = itertools.islice(itertools.cycle(["claude", *AGENTS]), args.sessions)
    with scratch() as rig, ThreadPoolExecutor(args.sessions + 1) as pool:
        rig.env["CPO_WORKER_IDLE"] = "1.5"
        sessions = [Session(rig, agent, versions) for agent in agents]
        save_policies(rig, 0)
        rig.fire("SessionStart", env={"CPO_WORKER": "0"})
        url = publish(rig, 0)
        cpo(rig, "add", url, "--user")
        cpo(rig, "trust", "--source", url)
        kills = pool.submit(disturb, rig, versions, stop)
        try:
            list(pool.map(lambda session: session.run(each, args.undo_every), sessions))
        finally:
            stop.set()
        faults = count_faults(rig, sessions, each)
        print(
            f"{each * args.sessions:,} calls, {kills.result()} kills, {versions.edition} rewrites,"
            f" {versions.release} updates, {sum(it.undone for it in sessions)} undos: {faults}"
        )
    raise SystemExit(any(faults.values()))


if __name__ == "__main__":
    main()
