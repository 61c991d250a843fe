import os
import signal

import pytest

from cpo_plugin.shell import shfmt


@pytest.fixture
def waiting():
    shfmt.prestart()
    yield shfmt._waiting[0].pid
    while shfmt._waiting:
        shfmt._waiting.pop().stop()


def is_gone(pid):
    """Whether the process has been ended and waited for by the time that the next starts."""
    shfmt.prestart()
    try:
        os.waitpid(pid, os.WNOHANG)
    except ChildProcessError:
        return True
    return False


def test_a_prestarted_process_serves_the_next_parse(waiting, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delattr(os, "posix_spawn")
        assert len(shfmt.parse("a; b")) == 2
    assert is_gone(waiting)


def test_a_prestarted_process_that_died_is_replaced(waiting):
    os.kill(waiting, signal.SIGKILL)
    assert len(shfmt.parse("a; b")) == 2


def test_an_interruption_leaves_no_process(waiting, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(os, "read", interrupt)
        shfmt.parse("a; b")
    assert is_gone(waiting)


def test_an_editorconfig_has_no_say(box):
    box.write(".editorconfig", "[*]\nshell_variant = posix\nignore = true\nsimplify = true\n")
    [statement] = shfmt.parse("[[ a ]]")
    assert statement["Cmd"]["Type"] == "TestClause"


@pytest.mark.parametrize(
    "text", ["git  log -n 3 --format=%h a,b", "time a", "export a", "A=1 b", "let a", "a+=1"]
)
def test_plain_words_give_the_commands_that_shfmt_would(sh, text):
    assert sh.argvs(text) == sh.argvs(text + "\n")


def test_a_text_that_was_begun_is_collected_and_no_other_is_taken_for_it(waiting, monkeypatch):
    shfmt.begin("a; b")
    assert len(shfmt.parse("a; b; c")) == 3
    with monkeypatch.context() as patch:
        patch.delattr(os, "posix_spawn")
        assert len(shfmt.parse("a; b")) == 2
    assert is_gone(waiting)


def test_a_text_that_was_begun_in_vain_leaves_no_process(waiting):
    shfmt.begin("a; b")
    assert is_gone(waiting)
