import tarfile

import pytest

from cpo_plugin.shell import limits
from cpo_plugin.shell.handlers import archive_members
from cpo_plugin.shell.model import ShellError
from cpo_plugin.shell.tree_walk import files_inside

TOO_BIG = {
    "characters": "a" * (limits.MAX_CHARACTERS + 1),
    "words": "a " * (limits.MAX_WORDS + 1),
    "in one chain": 'echo "$(' + " &&\n".join(["a"] * 1000) + ')"',
    "long chains": (" | ".join(["a"] * 150) + "\n") * 20,
    "nesting": "( " * 1000 + "a" + " )" * 1000,
    "levels": "sudo " * 100 + "a",
    "expand": "a=xxxxxxxx; " + "a=$a$a; " * 60,
    "nested scripts": "".join(f"sh -c 'a {number}'\n" for number in range(200)),
}


@pytest.mark.parametrize("cause", TOO_BIG)
def test_text_past_a_limit_is_refused_with_the_cause(sh, cause):
    with pytest.raises(ShellError, match=f"too big to check.*{cause}.*Split it"):
        sh.script(TOO_BIG[cause])


def test_a_tree_that_the_estimate_missed_is_cut_off(sh, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TREE_BYTES", 10_000)
    with pytest.raises(ShellError, match="too many parts"):
        sh.script("if a; then " * 20 + "b" + "; fi" * 20)


def test_operators_in_data_do_not_count(sh):
    body = "a && b | (c {\n" * 20_000
    assert len(sh.argvs(f"cat > f <<'E'\n{body}E\necho '{'| ' * 1000}'")) == 2


def test_a_chain_at_the_limit_is_analysed_whole(sh):
    assert len(sh.argvs(" && ".join(["a"] * limits.MAX_CHAIN))) == limits.MAX_CHAIN


def test_loops_stop_unrolling_and_say_so(sh):
    script = sh.script("for a in {1..400}; do " * 4 + "b $a" + "; done" * 4)
    assert not script.complete
    assert script.commands[-1].unknown


@pytest.mark.parametrize(
    "text", ["xargs rm < list", "rm f{1..600} src/last", "for f in $(cat list); do rm $f; done"]
)
def test_names_past_the_limit_still_mean_exactly_those_files(sh, text):
    names = [*(f"f{number}" for number in range(1, 601)), "src/last"]
    for name in (*names, "src/spared"):
        sh.write(name)
    sh.write("list", "\n".join(names))
    deleted = set()
    for access in sh.accesses(text):
        if access.operation == "delete":
            deleted.update(files_inside(access) if access.partial else [access.path])
    assert set(map(sh.short, deleted)) == set(names)


def test_files_created_past_the_limit_are_known(sh):
    rest = sh.accesses("touch f{1..502}")[-1]
    assert [sh.short(path) for path in files_inside(rest)] == ["f501", "f502"]


def test_a_copy_into_a_folder_names_every_new_file(sh):
    for name in (*(f"from/a{number}" for number in range(60)), "from/sub/z", "to/sub/old"):
        sh.write(name)
    assert "create to/sub/z" in sh.changes("cp -r from/. to")


def test_an_archive_too_large_to_list_may_hold_any_file(sh, monkeypatch):
    monkeypatch.setattr(archive_members, "_MAX_MEMBERS", 1)
    with tarfile.open("a.tar", "w") as archive:
        for name in "abc":
            archive.add(sh.write(f"out/{name}"), name)
    assert f"{sh.project}/out/c" in files_inside(sh.accesses("tar xf a.tar -C out")[-1])
