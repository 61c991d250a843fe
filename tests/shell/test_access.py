import os

import pytest

from cpo_plugin.shell.model import Fetch


@pytest.mark.parametrize(
    ("text", "changes"),
    [
        ("a > new 2>> old < in", "create new, append old"),
        ("a &> old 2>&1 > /dev/null", "overwrite old"),
        ("tee -a old new", "append old, append new"),
        ("touch old new", "create new"),
        ("cp old dir", "create dir/old"),
        ("cp -t dir old; cp -n new old", "create dir/old"),
        ("mv new old", "overwrite old, delete new"),
        ("sed -i '' -e s/a/b/ old; sed -i.bak s/a/b/ new", "edit old, edit new"),
        ("sed s/a/b/ old > new && mv new old", "create new, edit old, delete new"),
        ("sort old > old", "overwrite old"),
        ("dd if=new of=old", "overwrite old"),
        ("tar czf out.tgz dir", "create out.tgz"),
        ("gzip old", "create old.gz, delete old"),
        ("curl -sSo old x; wget -P dir http://x/y.zip", "overwrite old, create dir/y.zip"),
        ("rsync -an --delete dir/ ~", ""),
        ("rsync -a --delay-updates dir/ new/", "create new"),
        ("rsync -ai dir/a old", "overwrite old"),
        ("scp -i key host:a old", "overwrite old"),
        ("ln -sfn dir/a old", "overwrite old"),
        ("ln -sfn /etc/hosts dir", "create dir/hosts"),
        ("ln -s dir to; ln -sfn old to", "create to, overwrite to"),
        ("tar -cmf out.tar old", "create out.tar"),
        ("zip -m out.zip old", "create out.zip, delete old"),
        ("fd -t f -t l '^(link|old)$' -X rm", "delete link, delete old"),
        ("set -e; cd gone; rm a", "delete gone/a"),
        ("set -eu; set +eu; cd gone; rm old", "delete old"),
        ("set +x -e -- a; cd gone; rm $1", "delete gone/a"),
        ("rm -rf dir/../old ~/x", "delete old, delete ~/x"),
        ("rm -rf dir/*", "delete dir"),
        ("rm link; echo > link2", "delete link, overwrite old"),
        ("[ -f old ] || echo > old", "create old"),
        ("patch -p1 <<E\n--- a/old\n+++ b/old\nE", "edit old"),
        ("docker exec x rm old; ssh x 'rm old > new'", ""),
        ('docker run -v "$PWD:/app" -w /app x rm old /etc/x', "delete old"),
    ],
)
def test_changes_to_files_are_reported_in_order(sh, text, changes):
    for name in ("link", "link2"):
        (sh.box.project / name).symlink_to(sh.write("old"))
    sh.write("dir/a")
    assert sh.changes(text) == changes


@pytest.mark.parametrize(
    "text",
    [
        "cat f | sort",
        "echo $(< f)",
        "x=$(head f); printf %s $x",
        "cp f g; cat g",
        "curl -d @f x",
        "curl --data-urlencode text@f x",
    ],
)
def test_content_that_reaches_the_output_or_leaves_is_shown(sh, text):
    assert "f" in sh.shown(text)


@pytest.mark.parametrize("text", ["wc f", "cat f > g", "grep -q a f", "x=$(cat f)", "cp f g"])
def test_content_that_is_only_used_is_read_but_not_shown(sh, text):
    read = sh.accesses(text)[0]
    assert (sh.short(read.path), read.operation, read.shown) == ("f", None, False)


def test_literal_content_is_known(sh):
    texts = [a.text for a in sh.accesses("X=1; cat > f <<-E\n\ta $X\n\tE\necho b >> f; a > g")]
    assert texts == ["a 1\n", "b\n", None]


def test_an_unknown_path_says_what_it_is_with_its_variables_empty(sh):
    [root, home, guarded] = sh.accesses('rm -r "$A"/* ~/$B "${C:?}"/*')
    assert (root.path, root.unknown, root.if_empty) == ("$A/*", True, "/")
    assert (home.if_empty, guarded.if_empty) == (sh.home, None)


def test_what_the_text_made_or_copied_is_expendable(sh):
    sh.write("old/a")
    sh.write("kept")
    text = "mkdir d e; cp kept k2; mv old e; rm -r d kept e"
    assert [a.expendable for a in sh.accesses(text)[-3:]] == [True, True, False]


@pytest.mark.parametrize(
    ("copy", "is_saved"),
    [
        ("cp -r work copy", True),
        ("tar cf copy.tar work", True),
        ("cp work copy", False),
        ("tar cf /dev/null work", False),
    ],
)
def test_only_a_copy_that_would_be_made_saves_a_folder(sh, copy, is_saved):
    sh.write("work/a")
    assert sh.accesses(f"{copy}; rm -r work")[-1].expendable == is_saved


@pytest.mark.parametrize(
    ("options", "shown"),
    [("set -x", [".env"]), ("set -o xtrace", [".env"]), ("set -ex; set +ex", [])],
)
def test_tracing_shows_the_settings_that_are_loaded(sh, options, shown):
    sh.write(".env", "KEY=1\n")
    assert sh.shown(f"{options}; . ./.env") == shown


def test_each_pattern_of_a_search_has_its_own_groups(sh):
    command = sh.last(r"printf 'aa\nbb\nab\n' | grep -e '\(a\)\1' -e '\(b\)\1' | xargs stub")
    assert command.args == ["aa", "bb"]


def test_http_clients_fetch(sh):
    effects = sh.script("curl -H 'a: b' -X POST http://a/x; wget -qO- b/y; http PUT c/z").effects
    assert [e.url for e in effects if isinstance(e, Fetch)] == ["http://a/x", "b/y", "c/z"]


@pytest.mark.skipif(not os.path.isdir("/proc/self"), reason="needs /proc")
@pytest.mark.parametrize("folder", ["/proc/self/cwd", "/proc/self/../self/cwd", "../here"])
def test_proc_self_is_the_commands_process(sh, folder):
    sh.write("src/a")
    os.symlink("/proc/self/cwd", "here")
    assert sh.changes(f"cd src && rm {folder}/a") == "delete src/a"
