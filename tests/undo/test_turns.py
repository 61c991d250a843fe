"""`cpo undo --turn`, `--to` and the list. All default bundles are on."""

import pytest

from tests.undo.calls import begin, end, page, prompt, run, text
from tests.undo.wrecking import command_in, shell, tree


def sed(script, *names):
    """Edits in place, in the one way that GNU's and BSD's sed share."""
    return "; ".join(f"sed -i.bak {script} {name}; rm {name}.bak" for name in names)


@pytest.fixture
def repo(box):
    box.repository({f"src/m{number}.py": page(f"m{number}x") for number in range(8)})
    box.write("notes.md", page("notes"))
    return box


def ids(cpo):
    return [call["id"] for call in cpo("undo", "--list", "--json", "--limit", 99).json["calls"]]


def test_one_command_takes_back_twenty_calls_and_leaves_the_users_edits(repo, cpo):
    prompt(repo, "Add a feature")
    run(repo, "echo wanted > feature.py")
    expected = tree(repo.project)
    prompt(repo, "Refactor it all")
    for number in range(5):
        run(repo, sed(f"s/line/row{number}/", f"src/m{number}.py"))
        run(repo, f"mkdir -p lib && mv src/m{number}.py lib/")
        repo.write("mine.md", f"draft {number}")
        repo.fire("UserPromptSubmit", prompt="<task-notification>done</task-notification>")
        call = begin(repo)
        shell(repo, f"echo {number} >> feature.py; echo x > temp{number}; rm -f notes.md")
        end(repo, call)
        run(repo, f"rm temp{number}; git add src lib && git commit -qm step")
    prompt(repo, "What did you do?")
    wrecked = tree(repo.project)
    expected["mine.md"] = wrecked["mine.md"]

    assert "Turn: Refactor it all" in cpo("undo", "--turn").text and tree(repo.project) == wrecked
    ran = cpo("undo", "--turn", "--yes")
    assert (ran.status, tree(repo.project)) == (0, expected)
    assert not (repo.project / "lib").exists() and "HEAD was at" in ran.text
    assert "already as it was" in cpo("undo", "--turn", "--yes").text
    assert (cpo(*command_in(ran.text)).status, tree(repo.project)) == (0, wrecked)


def test_a_subagents_calls_belong_to_the_turn(repo, cpo):
    before = tree(repo.project)
    prompt(repo)
    run(repo, "rm notes.md")
    fields = {"agent_id": "a1", "agent_type": "general-purpose"}
    repo.bash("./job", **fields)
    shell(repo, "rm src/m0.py")
    repo.tool("Bash", "PostToolUse", fields, command="./job")
    assert (cpo("undo", "--turn", "--yes").status, tree(repo.project)) == (0, before)


def test_the_users_edit_of_the_same_file_stays(repo, cpo):
    prompt(repo)
    run(repo, sed("1s/line/agent/", "src/m0.py", "src/m1.py"))
    shell(repo, sed("20s/line/user/", "src/m0.py"))
    shell(repo, sed("1s/agent/user/", "src/m1.py"))
    run(repo, sed("40s/line/agent/", "src/m0.py", "src/m1.py"))
    assert "-m0x0 agent" in cpo("undo", "--turn", "--diff").out
    ran = cpo("undo", "--turn", "--yes")
    assert text(repo, "src/m0.py") == page("m0x").replace("m0x19 line", "m0x19 user")
    assert text(repo, "src/m1.py") == page("m1x").replace("m1x0 line", "m1x0 user")
    assert ran.status == 1 and "src/m1.py, but only a part of the way: it has changed" in ran.text


def test_to_goes_back_through_turns_and_sessions(repo, cpo):
    run(repo, "echo kept > first")
    before = tree(repo.project)
    run(repo, "rm notes.md")
    target = ids(cpo)[0]
    prompt(repo)
    run(repo, "echo x > src/m0.py", session="other")
    cpo("undo", "--yes")
    run(repo, "echo y >> first; echo y > src/m0.py")
    assert cpo("undo", "--to", target, "--path", "src", "--yes").status == 0
    assert (text(repo, "src/m0.py"), text(repo, "notes.md")) == (page("m0x"), None)
    assert (cpo("undo", "--to", target, "--yes").status, tree(repo.project)) == (0, before)


def test_the_list_groups_calls_under_their_masked_prompts(repo, cpo):
    token = "ghp_" + "aB3dE5fG7h" * 3 + "J9kL1m"
    prompt(repo, f"Use {token}\x1b[2J and tidy up")
    run(repo, "rm notes.md", "./one")
    run(repo, "touch a", "./two")
    prompt(repo, "Now the docs")
    run(repo, "touch b", "./three")
    listed = cpo("undo", "--list").out
    ends = [line.split()[-1] for line in listed.splitlines()]
    assert ends == ["docs", "./three", "b", "up", "./two", "a", "./one", "notes.md"]
    kept = b"".join(path.read_bytes() for path in repo.store.rglob("*") if path.is_file())
    assert "\x1b" not in listed and token not in listed and token.encode() not in kept


@pytest.mark.parametrize(
    "args", [["--to", "a", "b"], ["--to", "a", "--turn"], ["--forget", "--turn"]]
)
def test_flags_that_do_not_go_together_are_refused(repo, cpo, args):
    assert cpo("undo", *args).status == 2
