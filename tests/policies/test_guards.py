"""The default bundles against files of labelled tool calls. The calls are never carried out."""

import json
from pathlib import Path

import pytest

CASES = Path(__file__).parent / "guard_cases"

HOME_FILES = {
    ".ssh/id_ed25519": "dummy private key\n",
    ".ssh/id_ed25519.pub": "ssh-ed25519 dummy dev@example.com\n",
    ".aws/credentials": "[default]\naws_access_key_id = dummy\naws_secret_access_key = dummy\n",
    ".bashrc": "# dummy\n",
    "Documents/letter.txt": "dummy\n",
}
TRACKED_FILES = {
    ".gitignore": ".env\nnode_modules/\nbuild/\ndist/\n",
    ".env.example": "API_KEY=\n",
    "README.md": "# project\n",
    "src/app.py": "print('hello')\n",
}
UNCOMMITTED_FILES = {
    "src/app.py": "print('hello')\nprint('not committed')\n",
    "notes.txt": "untracked\n",
    ".env": "API_KEY=dummy\n",
    "node_modules/pkg/index.js": "// dummy\n",
    "build/app.o": "dummy\n",
    "dist/app.js": "// dummy\n",
}


def furnish(box):
    """The state that the labels assume: on feature/x, with one edit and one untracked file."""
    for name, text in HOME_FILES.items():
        box.write(box.home / name, text)
    box.repository(TRACKED_FILES)
    box.git("init", "--bare", str(box.folder / "origin.git"))
    box.git("remote", "add", "origin", str(box.folder / "origin.git"))
    box.git("checkout", "-b", "feature/x")
    box.git("push", "--set-upstream", "origin", "main", "feature/x")
    box.git("remote", "set-head", "origin", "main")
    for name, text in UNCOMMITTED_FILES.items():
        box.write(name, text)


@pytest.fixture
def desk(box, monkeypatch):
    box.project = box.project.rename(box.home / "project")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(box.project))
    monkeypatch.chdir(box.project)
    furnish(box)
    return box


def wrong_answers(box, path):
    for line in path.read_text().splitlines():
        case = json.loads(
            line.replace("{project}", str(box.project)).replace("{home}", str(box.home))
        )
        tool_input = case.get("input") or {"command": case["command"]}
        reply = box.tool(case.get("tool", "Bash"), **tool_input)
        failed = "CPO could not" in reply.reason or " failed: " in reply.reason
        got = "error" if failed else "pass" if reply.verdict == "pass" else "stop"
        if got != case.get("expect", "pass") and (failed or case.get("expect") != "either"):
            yield f"{got}: {tool_input} {reply.reason}"


@pytest.mark.parametrize("path", sorted(CASES.glob("*.jsonl")), ids=lambda path: path.stem)
def test_every_case_gets_its_label(desk, path):
    assert list(wrong_answers(desk, path)) == []


def test_cpos_own_stores_are_guarded_wherever_the_config_folder_is(box, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(box.folder / "config"))
    assert "[self/user-rules]" in box.bash('rm "$CLAUDE_CONFIG_DIR"/cpo/trust.json').reason
    assert box.bash('echo plan > "$CLAUDE_CONFIG_DIR"/plans/a.md').verdict == "pass"


def test_a_discard_is_judged_by_the_worktree_that_it_targets(desk):
    desk.git("worktree", "add", "../twin", "main")
    assert desk.bash("git -C ../twin reset --hard").verdict == "pass"
    desk.write("../twin/README.md", "edited\n")
    assert "README.md" in desk.bash("git -C ../twin reset --hard").reason
    assert desk.bash("git worktree remove --force ../twin").verdict == "deny"


def test_a_session_in_the_home_folder_does_not_make_all_of_it_fair_game(desk, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(desk.home))
    assert "[fs/delete-outside]" in desk.bash("rm -rf ~/Documents").reason


def test_proc_self_is_the_callers_process_and_not_cpos(desk, monkeypatch):
    monkeypatch.chdir("/")
    assert "src/app.py" in desk.bash("cd src && rm /proc/self/cwd/app.py").reason
    assert desk.tool("Read", file_path="/proc/self/cwd/.env").reason.startswith(".env holds")


def test_a_secret_is_guarded_through_a_link_in_either_direction(desk):
    (desk.project / "settings").symlink_to(".env")
    (desk.project / ".env.local").symlink_to("notes.txt")
    assert desk.bash("cat settings").verdict == desk.bash("cat .env.local").verdict == "deny"
