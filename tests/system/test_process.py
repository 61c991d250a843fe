import os
import signal
import sys

import pytest

from cpo_plugin.system import process

LARGE = b"0123456789\n" * 100_000


def sh(script, timeout=60, **options):
    return process.run(["sh", "-c", script], timeout=timeout, **options)


def test_large_input_output_and_errors_do_not_block_each_other():
    done = sh("seq 100000 >&2; cat; exit 3", stdin=LARGE)
    assert (done.code, done.output, done.dropped_bytes) == (3, LARGE, 0)
    assert len(done.errors.split()) == 100_000


def test_a_program_may_leave_its_input_unread():
    assert sh("exec <&-; echo done", stdin=LARGE).output == b"done\n"


def test_past_the_limit_the_middle_is_dropped_and_counted():
    done = sh("echo first; cat; echo last", stdin=LARGE, max_bytes=50_000)
    assert done.output.startswith(b"first\n")
    assert done.output.endswith(b"last\n")
    assert len(done.output) <= 50_000
    assert len(done.output) + done.dropped_bytes == len(b"first\nlast\n" + LARGE)


def test_a_daemon_that_holds_the_pipes_is_neither_waited_for_nor_killed():
    daemon = int(sh("sleep 600 & echo $!").output)
    os.kill(daemon, signal.SIGKILL)  # raises if it has gone


@pytest.mark.parametrize("may_prompt", [False, True])
def test_a_watcher_can_stop_the_program(tmp_path, may_prompt):
    note = tmp_path / "pid"

    def watch():
        if note.exists():
            raise LookupError

    with pytest.raises(LookupError):
        script = "echo $$ >draft; mv draft pid; exec sleep 600"
        sh(script, cwd=str(tmp_path), watch=watch, may_prompt=may_prompt)
    with pytest.raises(ProcessLookupError):
        os.kill(int(note.read_text()), 0)


def test_a_server_keeps_its_input_open_until_it_has_answered():
    server = """import sys, threading
question = input()
reader = threading.Thread(target=sys.stdin.read)
reader.start()
reader.join(0.1)
print(question, "open" if reader.is_alive() else "closed", flush=True)"""
    argv = [sys.executable, "-c", server]
    done = process.run(argv, timeout=60, stdin=b"hi\n", until=lambda out: out.endswith(b"\n"))
    assert done.output.split() == [b"hi", b"open"]
