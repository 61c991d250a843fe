"""The opt-in bundles through the live engine. Their inline examples run in test_examples.py."""

import json
import os
import re
import shutil
import tomllib

import pytest

from tests.sandbox import DEFAULT_BUNDLES, ROOT, wait_until

OPTIONAL = [
    "branches",
    "commits",
    "context",
    "format",
    "generated",
    "infra",
    "leaks",
    "mcp",
    "network",
    "notify",
    "packages",
    "subagents",
    "tests",
]
TOKEN = "ghp_" + "FAKE" * 9


def enable(box, *names, options=""):
    box.settings(
        f"enable = {json.dumps(names)}\ndisable = {json.dumps(DEFAULT_BUNDLES)}\n{options}"
    )


def program(box, path, script):
    written = box.write(path, f"#!/bin/sh\n{script}\n")
    written.chmod(0o755)
    return written


def write(box, name, content="x\n"):
    path = box.write(name, content)
    return box.tool("Write", "PostToolUse", file_path=str(path), content=content)


def edit(box, name):
    return box.tool("Edit", file_path=str(box.project / name), old_string="a", new_string="b")


def stop(box):
    return box.fire("Stop", last_assistant_message="All done.")


@pytest.fixture
def only_git(box, monkeypatch):
    """A PATH with git and what the test puts there, whatever this machine has installed."""
    folder = box.folder / "bin"
    folder.mkdir()
    (folder / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(folder))
    return folder


@pytest.mark.parametrize("name", OPTIONAL)
def test_a_bundle_is_off_described_and_documented_with_all_its_options(name):
    bundle = tomllib.loads((ROOT / f"policies/{name}.toml").read_text())
    assert bundle["enabled"] is False
    assert all(table["description"] for table in (bundle, *bundle["policy"]))
    [row] = re.findall(rf"(?m)^\| `{name}` \|.*\| (.*) \|$", (ROOT / "docs/bundles.md").read_text())
    assert re.findall(r"`(\w+)`", row) == list(bundle["options"])


def test_all_the_bundles_together_leave_ordinary_work_alone(box):
    box.repository()
    enable(box, *OPTIONAL)
    assert box.bash(
        "git switch -c fix && git commit -am 'fix: a typo' && git push -u origin"
    ).silent
    assert box.bash("npm test; curl localhost:3000; kubectl get pods").silent
    assert box.run_bash("echo more >> README.md").silent
    assert write(box, "notes.txt").silent


class TestTests:
    @pytest.fixture
    def runs(self, box):
        """A detected pytest, which fails while src/app.py says `bug`. Gives how often it ran."""
        log = box.folder / "runs"
        script = f"echo >> '{log}'\nif grep -q bug src/app.py; then echo 1 failed; exit 1; fi"
        program(box, ".venv/bin/pytest", script)
        box.repository({"pytest.ini": "", "src/app.py": "ok\n"})
        enable(box, "tests")
        return lambda: len(log.read_text()) if log.exists() else 0

    def test_a_stop_waits_until_the_projects_own_runner_passes(self, box, runs):
        write(box, "src/app.py", "bug\n")
        assert "1 failed" in stop(box).reason
        write(box, "src/app.py", "fixed\n")
        assert stop(box).silent
        assert stop(box).silent
        assert runs() == 2

    def test_a_change_to_the_docs_runs_nothing(self, box, runs):
        write(box, "README.md")
        assert stop(box).silent
        assert runs() == 0

    def test_a_change_made_by_a_script_counts(self, box, runs):
        program(box, box.folder / "gen", 'exec awk \'BEGIN { print "bug" > "src/app.py" }\'')
        box.run_bash(str(box.folder / "gen"))
        assert stop(box).verdict == "deny"

    def test_a_lasting_failure_ends_the_turn_and_spares_the_next(self, box, runs):
        write(box, "src/app.py", "bug\n")
        assert stop(box).verdict == "deny"
        again = stop(box)
        assert (again.verdict, "did not pass" in again.message, runs()) == ("pass", True, 1)
        box.fire("UserPromptSubmit", prompt="Why does it fail?")
        assert stop(box).silent

    def test_each_further_change_is_tested_until_the_gate_gives_up(self, box, runs):
        verdicts = []
        for attempt in range(4):
            write(box, "src/app.py", f"bug {attempt}\n")
            verdicts.append(stop(box).verdict)
        assert (verdicts, runs()) == (["deny", "deny", "deny", "pass"], 4)

    def test_a_runner_that_cannot_start_spares_the_next_turn_too(self, box, runs):
        box.write(".venv/bin/pytest", "#!/no/such/python\n")
        write(box, "src/app.py")
        assert "could not be started" in stop(box).reason
        box.fire("UserPromptSubmit", prompt="Never mind")
        assert stop(box).silent

    def test_the_options_choose_the_command_and_the_paths(self, box, runs):
        program(box, "check", 'echo "checked $1"; exit 1')
        enable(
            box, "tests", options='[options.tests]\ncommand = ["./check", "a b"]\npaths = ["*.md"]'
        )
        write(box, "README.md")
        assert "checked a b" in stop(box).reason
        assert runs() == 0

    def test_a_missing_runner_is_reported_once_and_blocks_nothing(self, box, only_git):
        box.write("Cargo.toml")
        enable(box, "tests")
        write(box, "src/main.rs")
        reply = stop(box)
        assert reply.verdict == "pass"
        assert "could not find cargo" in reply.message
        assert stop(box).silent


class TestFormat:
    @pytest.fixture(autouse=True)
    def prettier(self, box):
        program(box, "web/node_modules/.bin/prettier", 'echo formatted > "$3"')
        box.repository({"web/.prettierrc": "{}", ".gitignore": "node_modules\n"})
        enable(box, "format")

    def test_the_nearest_formatter_gets_an_odd_name_as_one_argument(self, box):
        name = "web/src/$(touch x) a.ts"
        assert write(box, name).silent
        assert (box.project / name).read_text() == "formatted\n"
        assert not (box.project / "x").exists()

    def test_a_folder_that_has_chosen_no_formatter_is_left_alone(self, box):
        assert write(box, "other/a.ts").silent
        assert (box.project / "other/a.ts").read_text() == "x\n"

    def test_a_heredoc_is_formatted_and_a_copy_is_not(self, box):
        box.write("a.ts", "x\n")
        box.run_bash("cp a.ts web/copy.ts; cat > web/new.ts <<EOF\nx\nEOF")
        assert (box.project / "web/new.ts").read_text() == "formatted\n"
        assert (box.project / "web/copy.ts").read_text() == "x\n"

    def test_a_formatters_complaint_reaches_claude_without_a_refusal(self, box):
        program(box, "web/node_modules/.bin/prettier", "echo SyntaxError; exit 2")
        reply = write(box, "web/a.ts")
        assert reply.verdict == "pass"
        assert "SyntaxError" in reply.context

    def test_each_missing_formatter_is_reported_once(self, box, only_git):
        box.write("ruff.toml")
        assert "gofmt is not installed" in write(box, "a.go").message
        assert write(box, "b.go").silent
        assert "ruff is not installed" in write(box, "a.py").message


def test_a_real_default_branch_is_protected_whatever_its_name(box):
    box.repository()
    box.git("branch", "-m", "develop")
    box.git("update-ref", "refs/remotes/origin/develop", "HEAD")
    box.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/develop")
    enable(box, "branches")
    assert box.bash("git commit -m x").verdict == "deny"
    assert box.bash("git push").verdict == "deny"
    box.git("switch", "-c", "fix")
    assert box.bash("git commit -m x && git push -u origin fix").silent
    assert box.bash("git push origin fix:develop").verdict == "deny"


def test_the_first_commit_of_a_repository_may_go_on_main(box):
    box.git("init", "--initial-branch=main")
    enable(box, "branches")
    assert box.bash("git add . && git commit -m First").silent


def test_a_commit_message_is_read_from_its_file(box):
    enable(box, "commits")
    box.write("message.txt", "Fix it\n")
    assert '"Fix it"' in box.bash("git commit -F message.txt").reason
    box.write("message.txt", "fix: it\n")
    assert box.bash("git commit -F message.txt").silent


def test_the_package_manager_follows_the_lock_file_on_disk(box):
    enable(box, "packages")
    assert box.bash("npm install").silent
    box.write("pnpm-lock.yaml")
    assert "pnpm install" in box.bash("npm install").reason


def test_a_lock_file_that_its_manager_rewrites_draws_nothing(box):
    box.repository({"uv.lock": "a\n"})
    uv = program(box, box.folder / "uv", 'exec awk \'BEGIN { print "b" > "uv.lock" }\'')
    enable(box, "generated")
    assert box.run_bash(f"{uv} lock").silent
    assert (box.project / "uv.lock").read_text() == "b\n"
    assert edit(box, "uv.lock").verdict == "deny"


def test_a_migration_can_be_changed_until_it_reaches_the_default_branch(box):
    box.repository({"app/migrations/0001_a.py": "a\n"})
    box.git("switch", "-c", "fix")
    box.write("app/migrations/0002_b.py", "a\n")
    box.git("add", ".")
    box.git("commit", "-m", "Second")
    enable(box, "generated")
    assert edit(box, "app/migrations/0001_a.py").verdict == "deny"
    assert edit(box, "app/migrations/0002_b.py").silent
    box.git("branch", "-f", "main")
    assert edit(box, "app/migrations/0002_b.py").verdict == "deny"


def test_a_projects_allow_list_replaces_the_default_one(box):
    enable(box, "network", options='[options.network]\nallow = ["*.corp.example"]')
    assert box.tool("WebFetch", url="https://wiki.corp.example/").silent
    assert box.tool("WebFetch", url="https://github.com/").verdict == "ask"
    assert box.bash("curl https://wiki.corp.example.evil.example/").verdict == "ask"


def test_a_blocked_mcp_tool_is_refused_and_a_destructive_one_questioned(box):
    enable(box, "mcp", options='[options.mcp]\nblock = ["mcp__*__merge_*"]')
    tools = ("merge_branch", "delete_branch", "list_branches")
    assert [box.tool(f"mcp__forge__{tool}").verdict for tool in tools] == ["deny", "ask", "pass"]


def test_subagents_are_counted_across_hooks_until_the_next_prompt(box):
    enable(box, "subagents", options="[options.subagents]\nperTurn = 2")
    assert [box.tool("Agent", prompt="Go").verdict for _ in range(3)] == ["pass", "pass", "deny"]
    box.fire("UserPromptSubmit", prompt="Next")
    assert box.tool("Agent", prompt="Go").silent


def test_a_projects_own_deploy_command_joins_those_that_are_questioned(box):
    enable(box, "infra", options='[options.infra]\nask = ["just ship"]')
    assert box.bash("just ship prod").verdict == "ask"
    assert box.bash("just test").silent


def test_a_token_that_a_program_writes_is_reported_without_being_quoted(box):
    box.repository()
    box.write(box.folder / "token", TOKEN)
    enable(box, "leaks")
    reply = box.run_bash(f"tr -d ' ' < {box.folder}/token > settings.py")
    assert "settings.py" in reply.reason
    assert TOKEN not in reply.stdout + json.dumps(box.audit())


def test_known_and_own_secrets_are_both_masked_in_a_result(box):
    enable(box, "leaks", options="[options.leaks]\npatterns = ['acme_\\d+']")
    result = {"stdout": f"{TOKEN} and acme_123", "stderr": ""}
    reply = box.tool("Bash", "PostToolUse", {"tool_response": result}, command="env")
    assert reply.own["updatedToolOutput"] == {"stdout": "[REDACTED] and [REDACTED]", "stderr": ""}


def test_claude_hears_of_the_checkout_at_the_start_and_when_the_branch_changes(box):
    box.repository({"CLAUDE.md": "No tabs.\n", ".claude/notes.md": "The API is frozen.\n"})
    box.write("draft.py")
    enable(box, "context")
    start = box.fire("SessionStart", source="startup").context
    assert all(part in start for part in ("Branch: main", "draft.py", "frozen"))
    assert "No tabs." not in start
    assert box.fire("UserPromptSubmit", prompt="Go").silent
    box.git("switch", "-c", "fix")
    assert "branch fix" in box.fire("UserPromptSubmit", prompt="Go").context
    assert box.fire("UserPromptSubmit", prompt="Go").silent
    assert "No tabs." in box.fire("SessionStart", source="compact").context


class TestNotify:
    @pytest.fixture
    def heard(self, box, only_git):
        log = box.folder / "notifications"
        program(box, only_git / "notify-send", f"echo \"$3\" >> '{log}'")

        def wait_for(text):
            wait_until(lambda: log.exists() and text in log.read_text())
            return log.read_text().splitlines()

        return wait_for

    def test_a_permission_prompt_reaches_the_desktop(self, box, heard):
        enable(box, "notify")
        box.fire("Notification", notification_type="permission_prompt", message="May I?")
        assert heard("May I?") == [f"{os.path.basename(box.project)}: May I?"]

    def test_a_stop_that_a_gate_refuses_is_not_announced(self, box, heard):
        enable(box, "notify")
        box.policy('on = "turn.end"', "maxBlocks = 1", 'then.deny = "Not yet."')
        assert box.fire("Stop", last_assistant_message="Early.").verdict == "deny"
        assert stop(box).verdict == "pass"
        assert len(heard("All done.")) == 1
