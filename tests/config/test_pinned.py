import http.server
import shutil
import subprocess
import sys
import time

import pytest

from cpo_plugin.engine import upkeep
from cpo_plugin.git import fetch as git_fetch
from tests.rule_source import RuleSource, refusing

CHECKED = ('let.x.run = ["false"]', "when.let.x.ok = false")


@pytest.fixture
def source(bare):
    bare.repository()
    return RuleSource(bare)


def refused(box, *commands):
    return [command for command in commands if box.bash(command).verdict == "deny"]


def start(box):
    return box.fire("SessionStart", source="startup").message


def test_a_moved_tag_changes_nothing_until_an_update(cpo, bare, source):
    source.release("v1", house=refusing("a") + refusing("b"))
    assert cpo("add", source.url, "--rev", "v1", "--name", "acme").status == 0
    assert bare.bash("a").reason == "No a. [acme.house/no-a]"
    source.release("v1", house=refusing("b", "priority = 1") + refusing("c"))
    cpo("sync")
    assert refused(bare, "a", "c") == ["a"]
    [change] = cpo("update", "--json").json["sources"]
    assert [change[key] for key in ("removed", "changed", "added")] == [
        [f"acme.house/no-{name}"] for name in "abc"
    ]
    assert refused(bare, "a", "c") == ["c"]
    assert cpo("check").status == cpo("list", "acme.house").status == 0
    assert cpo("test", "acme.house").status == 0


@pytest.mark.parametrize("header", ["options.rules.house", 'options."rules.house"'])
def test_its_bundles_are_switched_and_given_options(cpo, bare, source, header):
    rule = '[[policy]]\nid = "x"\non = "shell.exec"\nthen.deny = "{options.word}"\n'
    source.release("v1", house=f'enabled = false\noptions.word = "a"\n{rule}')
    cpo("add", source.url, "--user")
    assert bare.bash("ls").silent
    bare.settings(f'enable = ["rules.house"]\n[{header}]\nword = "b"', "project")
    cpo("trust")
    assert bare.bash("ls").reason == "b [rules.house/x]"
    assert cpo("enable", "rules.house", "--local", "--set", "word=c").status == 0
    assert bare.bash("ls").reason == "c [rules.house/x]"
    assert "local" not in bare.git("status", "--porcelain", "-uall")


@pytest.mark.parametrize("where", [(), ("--user",)])
def test_its_programs_need_trust_and_an_update_loosens_nothing_before_it(cpo, bare, source, where):
    source.release("v1", house=refusing("a", *CHECKED), old=refusing("b"))
    assert "rules.house/no-a uses run" in cpo("add", source.url, *where).text
    assert refused(bare, "a", "b") == ["b"]
    cpo("trust")
    (source.folder / "policies/old.toml").unlink()
    source.release("v2", house=refusing("c", *CHECKED) + refusing("d"))
    cpo("update")
    assert refused(bare, *"abcd") == ["a", "b", "d"]
    assert '+id = "no-c"' in cpo("trust").out
    assert refused(bare, *"abcd") == ["c", "d"]


def test_a_start_fetches_only_from_a_trusted_url_and_the_old_pin_holds(cpo, bare, source):
    first = source.release("v1", house=refusing("a", *CHECKED))
    bare.settings('enable = ["acme.house"]\n' + source.pin(first), "project")
    for _ in range(2):
        assert "its rules are not in force" in start(bare)
    assert (refused(bare, "a"), cpo("check").status) == ([], 1)

    cpo("trust", "--source", source.url)
    cpo("trust")
    second = source.release("v2", house=refusing("b", *CHECKED))
    bare.settings('enable = ["acme.house"]\n' + source.pin(second), "project")
    assert f"earlier pin {first[:9]} stays" in bare.bash("ls").message
    assert refused(bare, "a", "b") == ["a"]
    assert "drops acme.house/no-a." in start(bare)
    assert (refused(bare, "a", "b"), cpo("check").status) == (["b"], 0)

    bare.settings("", "project")
    assert "no longer has the source" in start(bare)
    assert refused(bare, "a", "b") == ["b"]


def test_a_managed_source_needs_no_trust_and_stays_on(cpo, bare, source):
    bare.settings(source.pin(source.release("v1", house=refusing("a", *CHECKED))), "managed")
    start(bare)
    cpo("disable", "acme.house", "--user")
    assert refused(bare, "a") == ["a"]
    assert "administrator" in cpo("update").text


def test_a_clone_cannot_put_an_older_release_in_place_of_the_users(cpo, bare, source):
    lax = source.release("v1", house=refusing("a"))
    source.release("v2", house=refusing("b"))
    cpo("add", source.url, "--user", "--name", "acme")
    bare.settings(source.pin(lax), "project")
    cpo("trust", "--source", source.url)
    assert refused(bare, "b") == ["b"]


def test_a_commit_that_no_branch_or_tag_reaches_is_not_fetched(cpo, bare, source):
    source.release("v1", house=refusing("a"))
    forked = source.release("fork", house=refusing("b"))
    source.git("update-ref", "refs/pull/1/head", forked)
    source.git("tag", "-d", "fork")
    source.git("reset", "--hard", "v1")
    source.git("branch", forked)
    source.git("gc")
    with source.served() as url:
        for git in (source.url, url):
            bare.settings(source.pin(forked, git), "project")
            assert "none of its branches and tags" in cpo("sync").text
    assert refused(bare, "b") == []


def link_a_bundle(source):
    (source.folder / "policies/link.toml").symlink_to("/etc/passwd")


SPOILERS = {
    "policies/bad.toml:1": lambda s: s.release("v2", bad='[[policy]]\nid = "x"\non = "shel"\n'),
    "is a link": link_a_bundle,
    "over 2 MB": lambda s: s.release("v2", big="#" * 3 * 2**20),
    "no policies/*.toml": lambda s: shutil.rmtree(s.folder / "policies"),
}


@pytest.mark.parametrize("cause", SPOILERS)
def test_a_bad_release_leaves_the_old_pin_in_force(cpo, bare, source, cause):
    source.release("v1", house=refusing("a"))
    cpo("add", source.url)
    SPOILERS[cause](source)
    source.release("v2")
    ran = cpo("update")
    assert (ran.status, cause in ran.text) == (1, True), ran
    assert '"nope" is on none' in cpo("update", "--rev", "nope").text
    assert refused(bare, "a", "ls") == ["a"]


@pytest.mark.parametrize(
    "url", ["ext::sh -c id", "ssh://-oProxyCommand=id/x", "https://me:hunter22@example.com/r", "x"]
)
def test_a_url_that_could_run_a_program_or_leak_is_refused(cpo, bare, url):
    ran = cpo("add", url)
    assert (ran.status, "hunter22" in ran.text) == (2, False)
    assert not bare.layer("project").exists()


def test_it_fetches_over_ssh_with_the_users_own_command(cpo, bare, source, monkeypatch):
    source.release("v1", house=refusing("a"))
    ssh = bare.write(bare.folder / "ssh", '#!/bin/sh\nfor last; do :; done\nexec sh -c "$last"\n')
    ssh.chmod(0o755)
    monkeypatch.setenv("GIT_SSH_COMMAND", str(ssh))
    assert cpo("add", f"git@git.invalid:{source.folder}").status == 0
    assert refused(bare, "a") == ["a"]


class WantsAPassword(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        self.send_response(401)
        self.send_header("WWW-Authenticate", "Basic")
        self.end_headers()


class Stalls(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        time.sleep(3)


@pytest.mark.parametrize(("handler", "cause"), [(WantsAPassword, "Username"), (Stalls, "in time")])
def test_a_start_neither_prompts_nor_hangs(bare, source, monkeypatch, handler, cause):
    monkeypatch.setattr(upkeep, "FETCH_SECONDS", 2)
    asker = bare.write(bare.folder / "ask", f"#!/bin/sh\ntouch '{bare.folder}/asked'\n")
    asker.chmod(0o755)
    monkeypatch.setenv("GIT_ASKPASS", str(asker))
    with source.served(handler) as url:
        bare.settings(source.pin("a" * 40, url))
        assert cause in start(bare)
    assert not (bare.folder / "asked").exists()
    assert list((bare.store / "sources").iterdir()) == []


def test_a_source_past_the_size_limit_is_refused(cpo, source, monkeypatch):
    source.release("v1", house=refusing("a"))
    monkeypatch.setattr(git_fetch, "MAX_BYTES", 500)
    assert "a repository of their own" in cpo("add", source.url).text


def test_fetches_that_race_or_are_killed_leave_a_whole_pin_or_none(cpo, bare, source):
    bundles = {f"b{number}": refusing(f"c{number}") for number in range(20)}
    bare.settings(source.pin(source.release("v1", **bundles)), "project")
    argv = [sys.executable, "-c", "from cpo_plugin.cli.main import main; main()", "sync"]
    racers = [subprocess.Popen(argv, stdout=subprocess.DEVNULL) for _ in range(5)]
    for victim in racers[:2]:
        time.sleep(0.5)
        victim.kill()
    assert [racer.wait() for racer in racers][2:] == [0, 0, 0]
    assert len(refused(bare, *(f"c{number}" for number in range(20)))) == 20


def test_a_source_that_has_gone_from_a_trusted_file_can_be_listed_and_let_go(cpo, bare, source):
    source.release("v1", house=refusing("a"))
    cpo("add", source.url, "--name", "acme")
    cpo("trust", "--source", source.url)
    assert "Name one of: acme.house" in cpo("list", "acme").text
    (bare.project / ".claude/cpo.toml").unlink()
    assert "acme.house/no-a" in cpo("list", "acme.house").text
    assert "but the trusted version still holds" in cpo("check").text
    assert "`cpo trust` lets its rules go" in cpo("disable", "acme.house").text
    assert "still holds" not in cpo("trust", "--yes").text
    assert refused(bare, "a") == []


def pull(box, source, commit, settings="", more=""):
    """Move the project's pin, as a colleague's commit would."""
    box.settings(settings + source.pin(commit) + more, "project")


def trusted_release(cpo, box, source, settings="", **bundles):
    pull(box, source, source.release("v1", **bundles), settings)
    cpo("trust", "--source", source.url)
    cpo("trust")
    assert start(box) == ""


def copy_of(box):
    return next((box.store / "sources").glob("*/*/house.toml")).parent


DAMAGE = {
    "emptied": lambda copy: (copy / "house.toml").write_text(""),
    "garbled": lambda copy: (copy / "house.toml").write_text("[[pol"),
    "edited": lambda copy: (copy / "house.toml").write_text(refusing("ls")),
    "missing": lambda copy: (copy / "house.toml").unlink(),
    "added": lambda copy: (copy / "extra.toml").write_text(refusing("ls")),
    "gone": shutil.rmtree,
}


@pytest.mark.parametrize("how", DAMAGE)
def test_a_damaged_copy_is_told_keeps_its_rules_and_is_fetched_again(cpo, bare, source, how):
    trusted_release(cpo, bare, source, house=refusing("a"), other=refusing("b"))
    copy = copy_of(bare)
    DAMAGE[how](copy)
    ran = cpo("check")
    assert (ran.status, "is damaged" in ran.text) == (1, True)
    bare.settings("# Any change makes the hooks read the copy.")
    assert refused(bare, "a", "b", "ls") == ["a", "b"]
    assert start(bare) == ""
    texts = {path.name: path.read_text() for path in copy.iterdir()}
    assert texts == {"house.toml": refusing("a"), "other.toml": refusing("b")}


@pytest.mark.parametrize("how", ["emptied", "garbled", "edited", "missing"])
def test_a_sync_mends_a_copy_that_was_stored_without_checksums(cpo, bare, source, how):
    trusted_release(cpo, bare, source, house=refusing("a"), other=refusing("b"))
    shutil.rmtree(bare.store / "sources/manifests")
    DAMAGE[how](copy_of(bare))
    assert ("is damaged" in cpo("check").text) == (how in ("emptied", "garbled"))
    assert cpo("sync").status == 0
    assert refused(bare, "a", "b", "ls") == ["a", "b"]


def test_a_copy_without_checksums_or_with_litter_serves_offline(cpo, bare, source):
    trusted_release(cpo, bare, source, house=refusing("a"))
    shutil.rmtree(bare.store / "sources/manifests")
    shutil.rmtree(source.folder)
    (copy_of(bare) / ".DS_Store").write_bytes(b"\0")
    assert cpo("sync").status == 0
    assert "1 policy: no faults" in cpo("check").text
    DAMAGE["edited"](copy_of(bare))
    assert cpo("sync").status == 1
    assert refused(bare, "a", "ls") == ["a"]


@pytest.mark.parametrize("release", ["", refusing("c"), "enabled = false\n" + refusing("a")])
def test_a_pulled_pin_names_the_rules_that_it_drops_until_a_sync(cpo, bare, source, release):
    trusted_release(cpo, bare, source, house=refusing("a"), other=refusing("b"))
    pull(bare, source, source.release("v2", house=release))
    assert "drops acme.house/no-a. " in start(bare)
    pull(bare, source, source.release("v3", other=refusing("b") + refusing("d")))
    assert "drops acme.house/no-a. " in start(bare)
    assert cpo("sync", "--json").json["sources"][0]["dropped"] == ["acme.house/no-a"]
    assert cpo("check", "--strict").status == 0


MATCHING = refusing("a", 'when.data.command.matches = { from = "options.text" }')


@pytest.mark.parametrize(
    "setting",
    [
        "options.acme.house.strict = true",
        'options."acme.house".strict = true',
        "options.acme.house.text = 1",
        'options.acme.house.text = "("',
        "options.acme.new.strict = true",
        'disable = ["acme.house/new", "acme.new"]',
    ],
)
def test_settings_for_a_missing_pin_wait_for_it(cpo, bare, source, setting):
    trusted_release(cpo, bare, source, house=f'options.text = "a"\n{MATCHING}')
    pull(bare, source, "a" * 40, f"{setting}\n")
    assert refused(bare, "a", "ls", "cpo sync") == ["a"]
    cpo("trust")
    assert refused(bare, "a", "ls", "cpo sync") == ["a"]


def test_a_pin_that_drops_what_another_file_names_locks_nobody_out(cpo, bare, source):
    trusted_release(cpo, bare, source, house="options.n = 1\n" + refusing("a") + refusing("b"))
    assert cpo("enable", "acme.house", "--local", "--set", "typo=2").status == 2
    cpo("enable", "acme.house/no-b", "--local")
    cpo("enable", "acme.house", "--local", "--set", "n=2")
    pull(bare, source, source.release("v2", house=refusing("a")))
    assert start(bare).count("cpo.local.toml") == 2
    assert refused(bare, "a", "ls") == ["a"]


def test_a_trusted_url_gives_no_pin_from_a_branch_that_was_not_trusted(cpo, bare, source):
    def commit(command):
        commit = source.release("draft", house=refusing(command, *CHECKED))
        source.git("tag", "-d", "draft")
        return commit

    trusted_release(cpo, bare, source, house=refusing("a"))
    pull(bare, source, commit("b"))
    start(bare)
    source.git("switch", "-c", "stable")
    commits = [commit("c"), commit("d")]
    source.git("switch", "main")
    pull(bare, source, commits[0], more='rev = "stable"')
    assert "on no branch that you trust" in start(bare)
    assert (cpo("sync").status, refused(bare, *"abcd")) == (1, ["b"])
    cpo("trust", "--source", source.url)
    assert refused(bare, *"abcd") == ["c"]
    pull(bare, source, commits[1], more='rev = "stable"')
    source.git("symbolic-ref", "HEAD", "refs/heads/unborn")
    start(bare)
    assert refused(bare, *"abcd") == ["d"]


@pytest.mark.parametrize("where", [(), ("--user",), ("--local",)])
@pytest.mark.parametrize("header", ["options.acme.house", 'options."acme.house"'])
def test_remove_takes_a_source_and_its_settings_and_no_more(cpo, bare, source, where, header):
    source.release("v1", house="options.n = 1\n" + refusing("a"))
    switches = '# Ours.\nenable = ["acme.house", "acme2.house"]\n'
    bare.settings("", "project")
    cpo("add", source.url, "--name", "acme", *where)
    cpo("add", source.url, "--name", "acme2", *where)
    tables = (bare.layer("project") / "cpo.toml").read_text()
    exception = '[[exception]]\npolicy = "acme.house/no-a"\ncommand = "a b"\n'
    bare.settings(f"{switches}[{header}]\nn = 2\n{exception}{tables}", "project")
    cpo("trust")
    assert 'Did you mean "acme"' in cpo("remove", "acne").text
    assert cpo("remove", "acme", "--json").json["removed"] == ["acme.house/no-a"]
    assert bare.bash("a").reason == "No a. [acme2.house/no-a]"
    assert cpo("check", "--strict").status == cpo("trust", "--show").status == 0
    assert "removed  acme2.house/no-a" in cpo("remove", "acme2").out
    assert (bare.layer("project") / "cpo.toml").read_text().strip() == "# Ours."
    assert bare.bash("a").silent


def test_remove_leaves_a_managed_source_and_needs_no_fetch(cpo, bare, source):
    for layer in ("managed", "project"):
        bare.settings(source.pin("a" * 40), layer)
    assert cpo("remove", "acme").status == 0
    assert "administrator" in cpo("remove", "acme").text
