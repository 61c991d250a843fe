import pytest


@pytest.mark.parametrize(
    ("program", "code", "changes"),
    [
        ("python3 -c", 'import shutil as s; s.rmtree("a")', "delete a"),
        ("python3 -c", 'from pathlib import Path; (Path.home() / "a").unlink()', "delete ~/a"),
        (
            "python3 -c",
            'import os\nfor n in ["a", "b"]: os.remove(f"d/{n}")',
            "delete d/a, delete d/b",
        ),
        ("python3 -c", 'import subprocess; subprocess.run(["rm", "a"], cwd="d")', "delete d/a"),
        ("python3 -c", 'open("a", "a").write("x")', "append a"),
        ("python3 -c", 'import os; os.remove(input()); print("os.remove(1)")', ""),
        ("python3 -c", "not python (", ""),
        ("node -e", 'const d = path.join(os.homedir(), "a"); fs.rmSync(d)', "delete ~/a"),
        ("node -e", 'cp.execSync(`rm ${"a"}`) // fs.rmSync("b")', "delete a"),
        ("ruby -e", 'FileUtils.rm_rf("a")', "delete a"),
    ],
)
def test_plain_calls_in_inline_code_have_their_effects(sh, program, code, changes):
    assert sh.changes(f"{program} '{code}'") == changes


def test_a_file_is_shown_only_if_the_code_prints_it(sh):
    code = 'a = open("a").read(); b = open("b").read(); print(a.strip(), len(b))'
    assert sh.shown(f"python3 - <<'E'\n{code}\nE") == ["a"]
