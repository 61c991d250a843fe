"""Rules on what a commit carries, and on moved files, with commands that really run."""

import pytest

LOCK_RULE = (
    'on = "shell.exec"',
    'when.command = "git commit"',
    'when.git.staged = "Cargo.toml"',
    'unless.git.staged = "Cargo.lock"',
    'then.deny = "Add the lock file."',
)
FIXME_RULE = ('on = "file.write"', 'when.data.added.contains = "FIXME"', 'then.deny = "No FIXME."')
# Appends a line to a file, in a way that no analysis of the command can see.
UNSEEN = "python3 gen.py"
GENERATOR = "import sys; print(sys.argv[2], file=open(sys.argv[1], 'a'))"


@pytest.fixture
def crate(box):
    files = {"Cargo.toml": "a = 1\n", "Cargo.lock": "1\n", "src/a.rs": "// FIXME\n"}
    box.repository(files | {".gitignore": "*.log\n", "gen.py": GENERATOR})
    return box


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("sed -i s/1/2/ Cargo.toml && git add -A && git commit -m x", "deny"),
        ("echo b >> Cargo.toml && git switch -c fix && git commit -am x", "deny"),
        ("cd src && echo b >> ../Cargo.toml && git commit -m x ../Cargo.toml", "deny"),
        ("mkdir z && cp src/a.rs z && echo b >> Cargo.toml && git commit -am x", "deny"),
        ("bash -c 'rm -r src; echo b >> Cargo.toml; git commit -am x'", "deny"),
        ("env CI=1 bash -c 'echo b > Cargo.toml && git commit -am x'", "deny"),
        ("git rm Cargo.toml && git commit -m x", "deny"),
        ("git mv Cargo.toml old.toml && git commit -m x", "deny"),
        ("sed -i s/1/2/ Cargo.toml Cargo.lock && git add Cargo.toml && git commit -m x", "deny"),
        ("echo b >> Cargo.toml && cargo test && git add Cargo.toml && git commit -m x", "deny"),
        ("echo b >> Cargo.toml && cargo check && git commit -am x && git push", "deny"),
        ("sed -i s/1/2/ Cargo.toml Cargo.lock && git commit -am x", "pass"),
        ("git add -A && echo b >> Cargo.toml && git commit -m x", "pass"),
        ("git commit -am x; echo b >> Cargo.toml", "pass"),
        ("echo b >> Cargo.toml && cargo check && git commit -am x", "pass"),
        ("echo b >> Cargo.toml && cargo check && git add Cargo.* && git commit -m x", "pass"),
    ],
)
def test_a_commit_is_judged_with_what_the_same_call_writes(crate, command, verdict):
    crate.policy(*LOCK_RULE)
    assert crate.bash(command).verdict == verdict


def test_new_files_and_lines_count_unless_ignored(crate):
    crate.policy(*LOCK_RULE[:2], 'then.deny = "{git.staged}|{git.addedLines}"')
    reason = crate.bash("echo 1 > b.rs; echo 2 > x.log; git add .; git commit -m x").reason
    assert reason.startswith("b.rs|b.rs: 1 ")
    reason = crate.bash("mkdir empty; git mv src lib; git add empty; git commit -m x").reason
    assert reason.startswith("src/a.rs, lib/a.rs|")


@pytest.mark.parametrize(
    ("written", "is_refused"),
    [(["Cargo.toml"], True), (["Cargo.toml", "Cargo.lock"], False), (["Cargo.lock"], False)],
)
@pytest.mark.parametrize("commit", ["git commit -qam x", "git commit -qa --amend -m x; false"])
def test_what_a_program_writes_is_judged_on_the_real_commit(crate, written, is_refused, commit):
    crate.policy(*LOCK_RULE)
    reply = crate.run_bash(" && ".join([*(f"{UNSEEN} {name} b" for name in written), commit]))
    assert ("has been made" in reply.stdout + reply.stderr) == is_refused
    assert crate.run_bash("git commit -q --allow-empty -m y").silent


def test_a_commit_that_failed_is_not_judged(crate):
    crate.policy(*LOCK_RULE)
    assert crate.run_bash(f"{UNSEEN} Cargo.toml b && false && git commit -am x").silent


def test_a_refused_write_stops_the_commit_until_it_is_mended(crate):
    crate.policy(*FIXME_RULE)
    assert crate.run_bash(f"{UNSEEN} Cargo.toml FIXME").verdict == "deny"
    assert crate.run_bash("echo b >> Cargo.toml; echo 2 > Cargo.lock").silent
    assert "No FIXME." in crate.bash("git commit -am x").reason
    assert crate.bash("git commit -m x Cargo.lock").silent
    crate.git("add", "Cargo.toml")
    crate.write("Cargo.toml", "a = 2\n")
    assert crate.bash("git commit -m x").verdict == "deny"
    assert crate.bash("git commit -am x").silent


def test_a_refused_file_may_be_committed_once_the_right_program_has_written_it(crate):
    crate.policy(
        'on = "file.write"',
        'paths = ["Cargo.lock"]',
        'when.call.programs = "python3"',
        'then.deny = "Use sed."',
    )
    assert crate.run_bash(f"{UNSEEN} Cargo.lock b").verdict == "deny"
    assert crate.run_bash("perl -pi -e s/b/c/ Cargo.lock").silent
    assert crate.bash("python3 -V; git commit -am x").silent


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("git mv src/a.rs src/b.rs", "pass"),
        ("mv src lib", "pass"),
        ("mkdir lib && mv src/a.rs lib/ && echo '// fine' >> lib/a.rs", "pass"),
        ("python3 -c \"import os; os.rename('src/a.rs', 'b.rs')\"", "pass"),
        (f"git mv src/a.rs b.rs && {UNSEEN} b.rs FIXME", "deny"),
        ("git mv src/a.rs a.py", "deny"),
    ],
)
def test_a_moved_file_is_no_new_code(crate, command, verdict):
    crate.policy(*FIXME_RULE)
    assert crate.run_bash(command).verdict == verdict
