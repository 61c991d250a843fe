import os
import pty
import subprocess
import sys

import pytest

from cpo_plugin.cli.main import SECTIONS
from tests.sandbox import ROOT

COMMANDS = [name for names in SECTIONS.values() for name in names]
ENTRY = [sys.executable, "-I", "-S", f"{ROOT}/hooks/main.py", "cli"]
SCREENS = [["list"], ["list", "git"], ["catalog"], ["explain", "-v", "git push -f origin main"]]


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_help_and_a_place_in_the_manual(cpo, name):
    ran = cpo(name, "--help")
    assert ran.status == 0
    assert max(map(len, ran.out.splitlines())) <= 80
    assert f"## cpo {name}\n" in (ROOT / "docs/reference/commands.md").read_text()


def test_a_misspelt_command_gets_a_suggestion(cpo):
    assert cpo("chekc") == (2, "", 'cpo: unknown command "chekc". Did you mean "check"?\n')


def test_an_unforeseen_failure_is_one_line(cpo, monkeypatch):
    monkeypatch.delenv("CPO_DEBUG")
    monkeypatch.setattr("cpo_plugin.cli.reference.declarations.catalog", lambda: 1 / 0)
    ran = cpo("catalog")
    assert (ran.status, ran.err.count("\n")) == (1, 1)
    assert "ZeroDivisionError" in ran.err


def test_a_deleted_working_folder_is_named(cpo, box):
    box.project.rmdir()
    ran = cpo("list")
    assert ran.status == 2
    assert "has been deleted" in ran.err


@pytest.mark.parametrize("args", SCREENS, ids=" ".join)
def test_screens_fit_eighty_columns(cpo, monkeypatch, args):
    monkeypatch.setenv("COLUMNS", "80")
    assert [line for line in cpo(*args).out.splitlines() if len(line) > 80] == []


def test_colour_needs_a_terminal_and_no_no_color(cpo, monkeypatch):
    assert "\x1b[" in cpo("list", color=True).out
    assert "\x1b[" not in cpo("list").out
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b[" not in cpo("list", color=True).out


@pytest.mark.parametrize("args", [["list", "-v"], ["check"], ["explain", "echo '\x1b]0;x\x07'"]])
def test_control_characters_never_reach_the_terminal(cpo, box, monkeypatch, args):
    monkeypatch.setenv("NO_COLOR", "1")
    lines = ('description = "\\u001b[2J"', 'on = "shell.exec"', 'then.deny = "\\u001b[2J"')
    box.policy(*lines, id="a\\u001b")
    for out in (cpo(*args, color=True).out, cpo(*args, "--json").out):
        assert "\\x1b" in out or "\\u001b" in out
        assert "\x1b" not in out


@pytest.mark.parametrize(
    ("words", "wanted"),
    [("cpo en", "enable"), ("cpo disable git/sk", "git/skip-hooks"), ("cpo catalog se", "search")],
)
def test_bash_completes_commands_and_names(box, cpo, words, wanted):
    program = box.write("cpo", f'#!/bin/sh\nexec {" ".join(ENTRY)} "$@"\n')
    program.chmod(0o755)
    script = f"""{cpo("completion", "bash").out}
        COMP_WORDS=({words}) COMP_CWORD={words.count(" ")}
        _cpo_completion ./cpo; printf '%s\\n' "${{COMPREPLY[@]}}" """
    done = subprocess.run(["bash", "-c", script], capture_output=True, text=True)
    assert wanted in done.stdout.split()


@pytest.mark.parametrize(("answer", "trusted"), [(b"n\n", False), (b"y\n", True)])
def test_on_a_terminal_trust_asks_first(box, cpo, answer, trusted):
    box.settings('disable = ["git"]', layer="project")
    ours, theirs = pty.openpty()
    os.write(ours, answer)
    subprocess.run([*ENTRY, "trust"], stdin=theirs, stdout=theirs, stderr=theirs, timeout=60)
    os.close(ours)
    os.close(theirs)
    assert cpo("trust", "--show", "--json").json["files"][0]["trusted"] is trusted


@pytest.mark.parametrize(
    ("args", "fix"),
    [
        ("allow K7Q2XM", "as a prompt"),
        ("explain git reset --hard", "cpo explain 'git reset --hard'"),
    ],
)
def test_a_likely_misuse_comes_with_its_fix(cpo, args, fix):
    ran = cpo(*args.split())
    assert ran.status == 2 and fix in ran.text
