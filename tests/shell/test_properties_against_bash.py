"""Generated harmless commands, run by real bash with a stub that records its folder and argv."""

import os
import random
import subprocess

import pytest

from tests.shells import needs_bash_4

FIRST = 1000 * int(os.environ.get("CPO_FUZZ_SEED", "0"))
SEEDS = range(FIRST, FIRST + int(os.environ.get("CPO_FUZZ", "1")))
STUB = """#!/bin/sh\nprintf '%s\\0' "$(pwd -P)" "$@" '<end>' >> "$RECORD"\n"""
SETUP = "A=one; B='two  words'; E=; P=d/e/f.tar.gz; G='*.txt'; L=(x 'y z'); set -- p 'q r'\n"
# fmt: off
PIECES = [
    "a", "b.txt", "-x", "--k=v", "'s q'", '"d q"', "''", '""', r"\ ", r"\*", r"\$A", "é", "a#b",
    r'"\"\\\a"', r"$'\t\x41\''", "$A", "${A}", '"$A"', "$B", '"$B"', "$E", '"$E"', "'$A'",
    "${E:-dflt}", '"${A:+set}"', "${E:-$B}", "${P##*/}", "${P%.*}", "${P%%.*}", "${P#*/}", "${#A}",
    "${P/e/X}", "${P//[a-e]/_}", "${A^^}", "${P:2:3}", '"${L[@]}"', "${L[1]}", '"${L[*]}"', "$1",
    '"$@"', "$*", "$#", "{1,2}", "{a,b{c,d}}", "{1..3}", "{08..10}", "{x}", "{,y}", "'{1,2}'",
    "*.txt", "$G", '"$G"', "?.md", "[ab].*", "[!a].txt", "*/", "*/*.txt", "no*match", "/",
    "$(echo sub x)", '"$(echo sub  x)"', "`echo t`", '"$(printf %s- 1 2)"', '"$(dirname $P)"',
    "$(basename $P .gz)", '"$PWD"', '"$(pwd)"', '"$HOME"',
]
STARTS = ["~", "~/x", "'~'", "k=~/x"]
FORMS = [
    "{call}", "{call}; {more}", "{call} && {more}", "( cd {folder}; {more} ); {call}",
    "cd {folder} && {more}", "{{ {more}; }}", "A={piece}; {more}", "B+={piece}; {more}",
    "for v in w {word}; do stub \"$v\"; done",
    "f() {{ local A=in; stub \"$@\" $A; }}; f {word}; {call}",
    "env K=1 nice {call}", "command {call}", "sh -c 'stub \"$0\" \"$@\"' zero {word}",
    "eval 'stub $A' lit", "export A; bash -c 'stub $A'", "echo i j | xargs {call}",
    "printf 'm n\\no\\n' | xargs -I@ stub @ x@",
    "printf 'm n\\no\\n' | while read u v; do stub \"$v\" $u; done",
    "pushd {folder} > /dev/null; {call}; popd > /dev/null; {more}", "X=$({call}); {more}",
]
# fmt: on


def word(rng):
    if rng.random() < 0.05:
        return rng.choice(STARTS)
    pieces = rng.choices(PIECES, k=rng.choice([1, 1, 2, 3]))
    # A name that runs on into the next piece would be another, unknown variable.
    return "".join(piece + "''" * (piece[0] == "$" and piece[-1].isalnum()) for piece in pieces)


def command(rng, home, depth=2):
    return rng.choice(FORMS if depth else FORMS[:1]).format(
        call=" ".join(["stub", *(word(rng) for _ in range(rng.randint(0, 4)))]),
        more=command(rng, home, depth - 1) if depth else "",
        word=word(rng),
        piece=rng.choice([piece for piece in PIECES if "@" not in piece]),
        folder=rng.choice([f"'{home}'", "~/'my project'/sub", '"$HOME/my project"', "."]),
    )


@needs_bash_4
@pytest.mark.parametrize("seed", SEEDS)
def test_the_analysis_agrees_with_bash(sh, seed):
    for name in ("a.txt", "b.txt", "c d.txt", "r.md", ".dot.txt", "sub/s.txt"):
        sh.write(name)
    stub, record = sh.write(sh.box.folder / "bin/stub", STUB), sh.box.folder / "record"
    stub.chmod(0o755)
    env = os.environ | {"PATH": f"{stub.parent}:{os.environ['PATH']}", "RECORD": str(record)}
    rng, compared = random.Random(seed), 0
    for _ in range(150):
        text = SETUP + command(rng, sh.home)
        calls = [call for call in sh.script(text).commands if call.program == "stub"]
        if any(call.unknown for call in calls) or any(
            a.startswith("/") and "*" in a for c in calls for a in c.args
        ):
            continue
        record.write_text("")
        subprocess.run(["bash", "-c", text], cwd=sh.project, env=env, check=True)
        real = [line.split("\0")[:-1] for line in record.read_text().split("<end>\0")[:-1]]
        assert [[call.cwd, *call.args] for call in calls] == real, text
        compared += 1
    assert compared > 110
