"""A model of one checkout that two sessions and their user share.

The model knows who really changed each file, and when. CPO hears only the hooks, and each undo is
held against the model. Every content is unique, so it shows who wrote it.
"""

import json
import os
import shutil
import subprocess
import time
import uuid
from collections import Counter
from dataclasses import dataclass, field

from cpo_plugin.system.clock import Clock
from tests.undo.killing import killed_midway
from tests.undo.sql_server import SqlServer

NAMES = ["app.py", "lib.py", "Draft.md", "notes é.txt", "src/a.py", "src/b.py", "env/prod.env"]
NAMES += ["build/tool.sh", "new/deep/c.txt"]
COMMITTED = ["app.py", "lib.py", "Draft.md", "src/a.py", "build/tool.sh"]
# Longer than the tick of a file system's clock.
PAUSE_SECONDS = 0.035


@dataclass
class Call:
    """One call of an agent, or one undo, and what it really did: each file's first content."""

    command: str
    turn: object = None
    befores: dict = field(default_factory=dict)
    # The files that anybody has changed since it began.
    busy: set = field(default_factory=set)
    started: float = 0
    has_result: bool = False
    is_undo: bool = False


@dataclass
class Session:
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    turn: object = None
    running: Call | None = None
    # A call that was declined, or has gone on in the background.
    unended: Call | None = None
    in_background: bool = False


class SharedTree:
    def __init__(self, box, cpo, chance, has_server=True):
        self.box, self.cpo, self.chance = box, cpo, chance
        self.sessions = [Session(), Session()]
        # In the order in which they ended.
        self.calls = []
        self.serial = 0
        self.log = []
        self.told = ""
        self.seen = Counter()
        self.was_killed = False
        self._build()
        self.server = SqlServer(box.project / "dev.db") if has_server else None

    def _build(self):
        self.cpo("undo", "--forget")
        for entry in self.box.project.iterdir():
            # rclone may refuse to remove an emptied folder while it still writes a file back.
            shutil.rmtree(entry, ignore_errors=True) if entry.is_dir() else entry.unlink()
        committed = {name: self.content("first") for name in COMMITTED}
        self.box.repository(committed | {".gitignore": "*.db*\n*.env\n"})
        for name in self.chance.sample(NAMES, 4):
            self.box.write(name, self.content("user"))

    def content(self, writer):
        self.serial += 1
        words = " ".join(f"{writer}{self.serial}w{number}" for number in range(30))
        padding = self.chance.randbytes(self.chance.choice([0, 2000, 9000, 15_000])).hex()
        return f"{words} {padding}\n".encode()

    def files(self):
        """Each file's content, by its name as the disk spells it."""
        found = {}
        for folder, subfolders, names in os.walk(self.box.project):
            subfolders[:] = [name for name in subfolders if name != ".git"]
            for name in names:
                if not name.startswith(("dev.db", ".")):
                    path = os.path.join(folder, name)
                    with open(path, "rb") as file:
                        found[os.path.relpath(path, self.box.project)] = file.read()
        return found

    def changing(self, action, call=None):
        """Do something, and note what it changed: for `call`, and as busy for all open calls."""
        before = self.files()
        result = action()
        after = self.files()
        changed = {name for name in before | after if before.get(name) != after.get(name)}
        for name in changed if call else ():
            call.befores.setdefault(name, before.get(name))
        for session in self.sessions:
            for other in filter(None, (session.running, session.unended)):
                other.busy |= {name.lower() for name in changed}
        return result

    def step(self):
        """Let somebody do something."""
        session = self.chance.choice(self.sessions + self.sessions[:1])
        is_quiet = not any(it.running for it in self.sessions)
        if session.running:
            moves = [self.act_and_end, self.act_and_end, self.act, self.move_to_background]
        elif not is_quiet:
            moves = [self.begin, self.whole_call, self.serve]
        else:
            moves = [self.whole_call] * 5 + [self.undo] * 5 + [self.user_acts] * 4
            moves += [self.begin, self.call_after_a_wait, self.decline, self.next_turn] * 2
            moves += [self.act_in_background] * 8 * session.in_background
        move = self.chance.choice(moves)
        self.log.append(f"{move.__name__} in session {self.sessions.index(session)}")
        move(session)

    def finish(self):
        if self.server:
            self.server.insert()
            self.server.kill()
            assert self.server.stored_rows() == self.server.rows

    # The agents

    def fire(self, session, hook, call=None, clock=None, **fields):
        """Send a hook, which must change no file. Now and then its first process is killed."""
        if call:
            tool = {"tool_name": "Bash", "tool_input": {"command": call.command}}
            fields |= tool | {"tool_use_id": f"t{id(call)}"}
        payload = self.box.payload(hook, **fields) | {"session_id": session.id}

        def send():
            return self.box.send(hook, payload, clock=clock or Clock())

        before = self.files()
        if call and self.chance.random() < 0.04:
            self.seen["kills"] += killed_midway(self.chance, send)
            self.was_killed = True
        reply = send()
        assert reply.verdict == "pass" and "could not" not in reply.message, reply
        assert self.files() == before
        self.told += reply.message

    def next_turn(self, session):
        tasks = [{"id": "b1"}] if session.in_background and self.chance.random() < 0.5 else []
        self.fire(session, "Stop", background_tasks=tasks)
        if not tasks:
            session.unended, session.in_background = None, False
        self.prompt(session)

    def prompt(self, session):
        session.turn = object()
        self.fire(session, "UserPromptSubmit", prompt="Go on.")

    def begin(self, session):
        if session.turn is None:
            self.prompt(session)
        self.serial += 1
        session.running = Call(f"./job {self.serial}", session.turn)
        self.fire(session, "PreToolUse", session.running)
        session.running.started = time.monotonic()

    def act(self, session, call=None):
        """Change files as a script would. Nobody could tell apart two hands on one file."""
        call = call or session.running
        present = {name.lower(): name for name in self.files()}
        running = [it.running for it in self.sessions if it.running]
        busy = set().union(call.busy, *(other.busy for other in running))
        free = [present.get(name.lower(), name) for name in NAMES if name.lower() not in busy]
        if len(free) < 2:
            return
        name, other = self.chance.sample(free, 2)
        deed = self.chance.choice(["write", "write", "delete", "delete", "move", "recase"])
        self.log.append(f"  {deed} {name} {other}")
        self.changing(lambda: self._do(deed, name, other), call)
        self.serve(session)

    def _do(self, deed, name, other):
        path = self.box.project / name
        if deed == "write" or not path.exists():
            self.box.write(name, self.content("agent"))
        elif deed == "delete":
            path.unlink()
        elif deed == "move":
            (self.box.project / other).parent.mkdir(parents=True, exist_ok=True)
            path.replace(self.box.project / other)
        else:
            renamed = path.with_name(path.name[0].swapcase() + path.name[1:])
            path.rename(path.with_name("renaming")).rename(renamed)
            renamed.write_bytes(self.content("agent"))

    def end(self, session, **response):
        call, session.running = session.running, None
        clock = Clock()
        duration_ms = (time.monotonic() - call.started) * 1000
        result = {"tool_response": response, "duration_ms": duration_ms}
        self.fire(session, "PostToolUse", call, clock, **result)
        call.has_result = True
        self.calls.append(call)

    def act_and_end(self, session):
        for _ in range(self.chance.randint(1, 2)):
            self.act(session)
        self.end(session)

    def whole_call(self, session):
        self.begin(session)
        self.act_and_end(session)

    def call_after_a_wait(self, session):
        self.begin(session)
        self.save()
        time.sleep(PAUSE_SECONDS)
        session.running.started = time.monotonic()
        self.act_and_end(session)
        self.seen["waits"] += 1

    def decline(self, session):
        if session.unended is None:
            self.begin(session)
            session.unended, session.running = session.running, None
            self.seen["declined calls"] += 1

    def move_to_background(self, session):
        if session.unended:
            return
        call = session.running
        self.end(session, backgroundTaskId="b1")
        session.unended = Call(call.command, call.turn, busy=set(call.busy))
        session.in_background = True
        self.calls.append(session.unended)

    def act_in_background(self, session):
        self.act(session, session.unended)
        self.seen["acts in the background"] += 1

    # The user

    def serve(self, _):
        if self.server and self.chance.random() < 0.3:
            self.server.insert()

    def save(self):
        present = {name.lower(): name for name in self.files()}
        name = self.chance.choice(NAMES)
        name = present.get(name.lower(), name)
        self.log.append(f"  save {name}")
        self.changing(lambda: self.box.write(name, self.content("user")))

    def user_acts(self, session):
        scripts = ["git add -A && git commit -qm x", "git reset -q HEAD~1", "git stash -qu"]
        scripts += ["git stash pop -q || git reset -q", "git switch -qc other || git switch -q -"]
        script = self.chance.choice(scripts + [None] * 5)
        if script is None:
            self.save()
        else:
            self.log.append(f"  {script}")
            run = {"shell": True, "cwd": self.box.project, "capture_output": True}
            self.changing(lambda: subprocess.run(script, **run))
        self.serve(session)

    def undo(self, _):
        listed = self.cpo("undo", "--list", "--json", "--limit", 99).json["calls"]
        if not listed:
            return
        form = self.chance.choice(["latest", "id", "turn", "turn", "to"])
        record = listed[0] if form == "latest" else self.chance.choice(listed[:5])
        if form == "turn":
            record = next((it for it in listed if it["agent"]), None)
        if record is None:
            return
        args = {
            "latest": [],
            "id": [record["id"]],
            "turn": ["--turn"],
            "to": ["--to", record["id"]],
        }
        self.log.append(f"  undo {args[form]}, starting from {record['call']}")
        before = self.files()
        was_cut_off = form != "latest" and self.chance.random() < 0.1
        report = self.run_undo(args[form], was_cut_off)

        names_doubt = form in ("id", "to") and any(file.get("doubt") for file in record["files"])
        if report.get("lacksCalls"):
            self.seen["evicted calls"] += 1
        elif not (form == "to" and names_doubt):  # which goes back past the calls beside it
            self._check_restored_or_named(self._calls_undone(form, record), report)
        redoes = not record["agent"] or (form == "to" and any(it.is_undo for it in self.calls))
        if not names_doubt and not redoes:
            self._check_users_work(before)
        if report["undoId"] and not was_cut_off and (names_doubt or self.chance.random() < 0.2):
            self._check_way_back(report["undoId"], before)

    def run_undo(self, args, is_cut_off=False):
        def run():
            return self.cpo("undo", *args, "--yes", "--json")

        def run_despite_a_kill():
            if is_cut_off:
                self.seen["kills"] += killed_midway(self.chance, run)
            return run()

        call = Call("cpo undo", is_undo=True)
        ran = self.changing(run_despite_a_kill, call)
        self.calls.append(call)
        self.log.append(f"    {json.dumps(ran.json['files'], ensure_ascii=False)}")
        is_whole = not ran.json.get("lacksCalls") and not any(it["why"] for it in ran.json["files"])
        assert (ran.status == 0) == is_whole
        self.seen["whole undos" if ran.status == 0 else "partial undos"] += 1
        return ran.json

    def _calls_undone(self, form, record):
        """The calls that the undo was about, as far as the model can tell from one record."""
        own = [call for call in self.calls if call.command == record["call"]]
        if form == "turn":
            turn = own[0].turn if own else None
            return [call for call in self.calls if turn and call.turn is turn]
        if len(own) != 1 or not own[0].has_result:
            return []
        if form == "to":
            return [call for call in self.calls[self.calls.index(own[0]) : -1] if self._ended(call)]
        return own

    def _ended(self, call):
        return call.has_result or call.is_undo

    def _check_restored_or_named(self, calls, report):
        now = self.files()
        reasons = {os.path.relpath(it["path"], self.box.project): it for it in report["files"]}
        named = {name.lower() for name, file in reasons.items() if file["why"]}
        firsts = {}
        for call in reversed(calls):
            firsts |= call.befores
        for name, content in firsts.items():
            # What ran in the background has no place in the order of the calls.
            contents = [
                it.befores[name] for it in calls if name in it.befores and not it.has_result
            ]
            assert now.get(name) in (content, *contents) or name.lower() in named, name
        self.seen["files checked"] += len(firsts)
        self.seen["evicted files"] += any(
            "no longer" in (it["why"] or "") for it in reasons.values()
        )

    def _check_users_work(self, before):
        now = set(self.files().values())
        for name, content in before.items():
            assert content in now or not content.startswith(b"user"), f"the user's {name} is gone"

    def _check_way_back(self, undo_id, before):
        report = self.run_undo([undo_id])
        now = self.files()
        named = {
            os.path.relpath(it["path"], self.box.project) for it in report["files"] if it["why"]
        }
        # Only a file that the store has no room for may stay in the way.
        assert all("no longer" not in (file["why"] or "") for file in report["files"])
        for name in before | now:
            assert now.get(name) == before.get(name) or name in named, name
        self.seen["ways back"] += 1
