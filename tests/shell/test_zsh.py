import pytest


@pytest.fixture
def zsh(sh, monkeypatch):
    monkeypatch.setenv("SHELL", "/bin/zsh")
    for name in ("a.py", "b", "my file", "src/c.js", "src/.d"):
        sh.write(name, "x\n")
    return sh


@pytest.mark.parametrize(
    ("text", "changes"),
    [
        ("echo x >! b", "overwrite b"),
        ("echo x >!b", "overwrite b"),
        ("echo x >>! b", "append b"),
        ("F=(b a.py); rm $F", "delete b, delete a.py"),
        ("F=(b a.py); rm $F[1]", "delete b"),
        ("F=(b a.py); rm ${F[-1]}", "delete a.py"),
        ("F='my file'; rm $F", "delete my file"),
        ("F=src/c.js; rm -r $F:h", "delete src"),
        ("F=b.txt; rm ${F:r}", "delete b"),
        ("for f (b a.py) rm $f", "delete b, delete a.py"),
        ("for f in b a.py; { rm $f }", "delete b, delete a.py"),
        ("foreach f (b a.py)\nrm $f\nend", "delete b, delete a.py"),
        ("repeat 2 { rm b }", "delete b"),
        ("if [[ -n $X ]] { rm b } else { rm a.py }", "delete b, delete a.py"),
        ("{ ls } always { rm b }", "delete b"),
        ("rm *.py(.N)", "delete a.py"),
        ("rm src/*.(js|ts)", "delete src/c.js"),
        ("setopt GLOB_DOTS; rm src/*", "delete src/.d, delete src/c.js"),
        ("echo b | read f; rm $f", "delete b"),
        ("=rm b", "delete b"),
        ("echo 'for f (b) rm $f'", ""),
        ("bash -c 'F=(b a.py); rm $F'", "delete b"),
    ],
)
def test_zsh_forms_have_their_effects(zsh, text, changes):
    assert zsh.changes(text) == changes


def test_forms_of_use_only_in_zsh_count_whatever_the_login_shell(sh):
    assert sh.changes("F=(b a); rm $F; echo x >! c") == "delete b, delete a, create c"


def test_every_input_is_read(zsh):
    assert zsh.shown("cat < a.py < b") == ["a.py", "b"]
