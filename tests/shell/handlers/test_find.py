import subprocess

import pytest

from cpo_plugin.shell.tree_walk import files_inside


@pytest.fixture
def tree(sh):
    for name in ("a.py", "b.txt", ".hidden", "src/c.py", "src/deep/D.PY", "skip/e.py"):
        sh.write(name, "x")
    sh.write("src/empty")
    return sh


@pytest.mark.parametrize(
    "expression",
    [
        ". -name '*.py'",
        "src -iname '*.py' -type f",
        ". -mindepth 1 -maxdepth 1 ! -name '.*'",
        ". -path ./skip -prune -o -name '*.py' -print",
        r". \( -name 'a*' -o -name 'b*' \) -type f",
        "src skip -type d",
        ". -empty",
    ],
)
def test_the_names_are_those_that_real_find_prints(tree, expression):
    real = subprocess.check_output(f"find {expression}", shell=True, cwd=tree.project, text=True)
    assert sorted(tree.last(f"find {expression} | xargs stub").args) == sorted(real.split())


def test_a_tree_too_big_to_list_is_one_partial_access_with_the_same_filter(tree):
    for number in range(700):
        tree.write(f"many/{number}.txt")
    [access] = tree.accesses("find . -name '*.py' -exec rm {} +")
    assert (access.path, access.partial, access.recursive) == (tree.project, True, True)
    assert [tree.short(path) for path in files_inside(access)] == ["a.py", "skip/e.py", "src/c.py"]


def test_a_glob_too_big_to_list_is_not_guessed(tree):
    for number in range(600):
        tree.write(f"many/{number}.txt")
    script = tree.script("rm many/*.txt")
    assert script.commands[0].unknown
    assert (tree.short(script.effects[0].path), script.effects[0].partial) == ("many", True)
