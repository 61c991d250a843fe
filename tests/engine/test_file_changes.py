"""The notice of copies that the store has given up, which a second look could not find again."""

import time

import pytest

from cpo_plugin.engine import judge
from cpo_plugin.engine.stores.state import Conflict
from cpo_plugin.undo.model import DAY_NS
from cpo_plugin.worker.folder import HAS_WORKERS
from tests.undo import calls

NOTICE = "no longer keeps the old copy of thesis.md"


def lose_a_file_long_ago(box, monkeypatch):
    box.repository()
    box.write("thesis.md", calls.page("thesis"))
    long_ago = time.time_ns() - 400 * DAY_NS
    with monkeypatch.context() as patch:
        patch.setattr(time, "time_ns", lambda: long_ago)
        calls.run(box, "rm thesis.md", command="rm thesis.md")
    (box.store / "undo/swept").unlink(missing_ok=True)


@pytest.mark.skipif(not HAS_WORKERS, reason="there is no worker")
def test_it_survives_the_call_being_left_to_a_fork(box, monkeypatch):
    box.policy('on = "session.start"', 'then.run = ["true"]')
    box.warm_up()
    lose_a_file_long_ago(box, monkeypatch)
    assert NOTICE in box.launch("SessionStart", source="compact").message


def test_it_survives_a_conflict_with_a_parallel_hook(box, monkeypatch):
    real_commit = judge.commit

    def conflict_once(*_):
        monkeypatch.setattr(judge, "commit", real_commit)
        raise Conflict

    lose_a_file_long_ago(box, monkeypatch)
    monkeypatch.setattr(judge, "commit", conflict_once)
    assert box.bash("./job").message.count(NOTICE) == 1
