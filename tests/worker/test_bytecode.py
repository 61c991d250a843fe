"""The file of bytecode that a hook with no worker imports from."""

import os
import random
import shutil
import subprocess
import sys

from tests.sandbox import ROOT

COLD = {"CPO_WORKER": "0"}
ASKS = ('on = "shell.exec"', 'then.ask = "Sure?"')


def cache_of(box):
    (path,) = (box.data / "cache").glob("bytecode-*")
    return path


def test_a_second_hook_searches_for_no_module_and_leaves_the_file_alone(bare):
    bare.policy(*ASKS)
    verbose = bare.write(bare.home / "verbose", f'#!/bin/sh\nexec "{sys.executable}" -v "$@"')
    verbose.chmod(0o755)
    first = bare.launch_bash("ls", python=verbose, env=COLD)
    bare.launch_bash("ls", python=verbose, env=COLD)
    written = cache_of(bare).stat()
    last = bare.launch_bash("ls", python=verbose, env=COLD)

    assert first.reason == last.reason == "Sure? [team/rule]"
    assert "import 'cpo_plugin.engine.judge' # <_frozen" in first.stderr
    assert "import 'cpo_plugin.engine.judge' # <cpo_plugin.worker.bytecode" in last.stderr
    assert cache_of(bare).stat().st_ino == written.st_ino


def test_an_update_in_place_holds_at_once_even_with_the_old_mtime(bare):
    root = bare.folder / "plugin"
    for part in ("cpo_plugin", "hooks", "policies"):
        shutil.copytree(ROOT / part, root / part)
    bare.policy(*ASKS)
    assert bare.launch_bash("ls", root=root, env=COLD).reason == "Sure? [team/rule]"
    code = root / "cpo_plugin/language/findings.py"
    old = code.stat()
    code.write_text(code.read_text().replace("[{label}]", "<<{label}>>"))
    os.utime(code, ns=(old.st_atime_ns, old.st_mtime_ns))
    for _ in ("as it is imported anew", "as it is cached again"):
        assert bare.launch_bash("ls", root=root, env=COLD).reason == "Sure? <<team/rule>>"


def test_a_damaged_file_changes_no_answer(bare):
    bare.policy(*ASKS)
    expected = bare.launch_bash("ls", env=COLD)
    whole = cache_of(bare).read_bytes()
    chance = random.Random(0)
    flipped = bytearray(whole)
    for place in chance.sample(range(len(whole) // 2), 200):
        flipped[place] ^= 0xFF
    last_flipped = [whole[:-back] + b"\xff" + whole[-back:][1:] for back in (1, 8, 12, 500)]
    for damaged in (b"", b"x", whole[: len(whole) // 2], bytes(5000), flipped, *last_flipped):
        cache_of(bare).write_bytes(damaged)
        assert bare.launch_bash("ls", env=COLD) == expected
    assert cache_of(bare).read_bytes() != damaged


def test_the_importer_itself_loads_no_other_module_of_cpo_nor_a_large_one():
    code = "import sys, cpo_plugin.worker.bytecode; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-Sc", code], cwd=ROOT, capture_output=True, text=True)
    loaded = set(done.stdout.split())
    assert "cpo_plugin.worker.bytecode" in loaded
    assert not loaded & {"re", "typing", "collections", "cpo_plugin.system"}


def test_a_refusal_stands_alone_if_an_update_breaks_the_code_as_the_hook_ends(bare):
    root = bare.folder / "plugin"
    for part in ("cpo_plugin", "hooks", "policies"):
        shutil.copytree(ROOT / part, root / part)
    half_written = f"echo 'def (' > {root}/cpo_plugin/engine/gates.py"
    bare.policy(
        'on = "shell.exec"',
        f'let.update.run = ["sh", "-c", "{half_written}"]',
        "when.let.update.ok = true",
        'then.deny = "No."',
    )
    assert bare.launch_bash("ls", root=root, env=COLD).reason == "No. [team/rule]"
