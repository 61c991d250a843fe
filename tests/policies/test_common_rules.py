"""The cookbook's and the `changes` bundle's rules, with an agent's calls in a real repository."""

import pytest
from click.testing import CliRunner

from cpo_plugin.cli.main import cpo
from tests.packages import HAS_AST_GREP, NO_AST_GREP
from tests.policies.test_cookbook import RECIPES, use
from tests.policies.test_optional_bundles import program, stop, write

needs_ast_grep = pytest.mark.skipif(not HAS_AST_GREP, reason=NO_AST_GREP)
CHANGELOG = "# Log\n\n## [Unreleased]\n\n- New\n\n## [1.1.0]\n\n- Old\n\n## [1.0.0]\n\n- First\n"


def verdicts(box, *commands):
    return [box.bash(command).verdict for command in commands]


def edit(box, name, old, new):
    path = str(box.project / name)
    return box.tool("Edit", file_path=path, old_string=old, new_string=new).verdict


def create(box, name, content):
    return box.tool("Write", file_path=str(box.project / name), content=content).verdict


@pytest.fixture
def changes(box):
    box.settings('enable = ["changes"]')
    return box


def test_a_manifest_comes_with_its_lock_file(box):
    use(box, "a-changes-so-b-must")
    box.repository({"a/Cargo.toml": "1\n", "Cargo.lock": "1\n"})
    assert box.bash("cd a && sed -i s/1/2/ Cargo.toml && git commit -am x").verdict == "deny"
    box.write("a/Cargo.toml", "2\n")
    assert verdicts(box, "git commit -am x", "cargo check && git commit -am x") == ["deny", "pass"]


def test_a_changeset_in_an_earlier_commit_of_the_branch_is_enough(changes):
    changes.repository({"packages/a/src/a.ts": "1\n", ".changeset/config.json": "{}"})
    changes.git("switch", "-c", "fix")
    changes.write("packages/a/src/a.ts", "2\n")
    assert changes.bash("git add -A && git commit -m x").verdict == "deny"
    note = "cat > .changeset/a.md <<'EOF'\nFix\nEOF\ngit add -A && git commit -qm x"
    assert changes.run_bash(note).silent
    changes.write("packages/a/src/a.ts", "3\n")
    assert changes.bash("git commit -am y").silent


def test_the_formatter_must_have_run_since_the_last_change(box, monkeypatch):
    use(box, "after-x-run-y")
    box.repository({"a.rs": "a\n"})
    cargo = program(box, box.folder / "bin/cargo", "echo formatted >> a.rs")
    monkeypatch.setenv("PATH", f"{cargo.parent}:{box.env['PATH']}")

    def reason():
        box.fire("UserPromptSubmit", prompt="Go on")
        return stop(box).reason

    box.write("the-users.rs")
    write(box, "notes.md")
    assert not reason()
    box.run_bash("perl -pi -e s/a/b/ a.rs")
    assert "a.rs" in reason()
    box.run_bash("cargo fmt 2>&1 | tail")
    assert "hid its exit status" in reason()
    box.run_bash("cargo fmt --help")
    assert reason()
    box.run_bash("echo c >> a.rs && cargo fmt --all")
    assert not reason()
    box.run_bash("cargo fmt && echo d > b.rs")
    assert "b.rs" in reason()


def test_the_wrapper_is_excused_however_it_is_started(box):
    use(box, "project-scripts")
    program(box, "script/clippy", 'cargo clippy "$@"')
    program(box, "other.sh", "cargo clippy")
    wrapped = ["./script/clippy -p a", "cd script && sh clippy", "source script/clippy"]
    assert set(verdicts(box, *wrapped)) == {"pass"}
    assert set(verdicts(box, "bash other.sh", "source script/clippy; cargo clippy")) == {"deny"}


@pytest.mark.parametrize(
    ("refused", "passed"),
    [
        ("gh pr create -b '[core] x' -t Fix", "gh pr create --body Fix --title='[core] Fix'"),
        ("git checkout -b a-b-c-d", "git checkout a-b-c-d"),
        ("git branch a/b-c-d", "git branch -D a/b-c-d"),
        ("git branch -m a a-b-c-d", "git branch -m a-b-c-d a"),
        ("git worktree add -b a-b-c-d ../w", "git -C a-b-c-d switch -c a"),
        ("git switch --create=a-b-c-d", "git branch --contains a-b-c-d"),
        ("gh issue close 1 -c '✅ Done'", "gh pr review 1 --comment -b Fine"),
        ("gh api repos/a/b/issues/1/comments -f body='🎉'", "gh api x/reactions -f content=🎉"),
        ("git commit -F - <<'EOF'\nFix\n\n🐛\nEOF", "git log --grep 🐛"),
        ("glab mr note 1 -m 🎉", "echo 🎉"),
    ],
)
def test_titles_names_and_messages(bare, refused, passed):
    use(bare, "titles-names-and-messages")
    bare.repository()
    assert verdicts(bare, refused, passed) == ["deny", "pass"]


@needs_ast_grep
def test_rules_on_lines_leave_out_comments_strings_and_old_code(box):
    use(box, "rules-on-lines")
    box.repository(
        {"a.ts": "  old()\nconst é = `\nx`\nf()\n", "a.rs": "// SAFETY: a\n// b\nf();\n"}
    )
    assert edit(box, "a.ts", "x`", "  é`\n\tg()") == "pass"
    assert edit(box, "a.ts", "f()", "/* é */\n  g('é')") == "deny"
    assert edit(box, "a.rs", "f();", "#[cfg(unix)]\nunsafe { f() };") == "pass"
    assert edit(box, "a.rs", "f();", "f();\nunsafe { g() };") == "deny"


@needs_ast_grep
@pytest.mark.parametrize(
    ("pattern", "name", "refused", "passed"),
    [
        ("import * as $A from '$M'", "a.ts", 'import * as a from "./a"', 'import a from "./a"'),
        ("getenv('HOME')", "a.py", 'getenv("HOME")', 'getenv("PATH")'),
        ("import { $$$, $A as $B, $$$ } from '$M'", "a.ts", "import { a, b as c } from 'x'", ""),
        ("import { $$$, $A as $B, $$$ } from '$M'", "a.ts", "import { b as c } from 'x'", "f()"),
        (
            "$A.unwrap()",
            "a.rs",
            'fn é() { println!("{}", a.unwrap()); }',
            'fn f() { p!("a.unwrap()"); }',
        ),
        ("dbg!($$$)", "a.rs", "fn f() { assert!(dbg!(a)); }", "fn f() { dbg(a); }"),
    ],
)
def test_a_code_pattern_means_its_other_spellings(bare, pattern, name, refused, passed):
    bare.policy('on = "file.write"', f'when.data.code = "{pattern}"', 'then.deny = "No."')
    assert (create(bare, name, refused), create(bare, name, passed)) == ("deny", "pass")


def test_released_notes_never_change(changes):
    changes.repository({"CHANGELOG.md": CHANGELOG})
    assert edit(changes, "CHANGELOG.md", "- First", "- The first") == "deny"
    assert edit(changes, "CHANGELOG.md", "- Old\n", "") == "deny"
    assert changes.bash("echo '- More' >> CHANGELOG.md").verdict == "deny"
    assert edit(changes, "CHANGELOG.md", "- New", "- Newer\n- More") == "pass"
    assert edit(changes, "CHANGELOG.md", "- New", "## [1.2.0]\n\n- New") == "pass"
    assert changes.run_bash("perl -pi -e s/Old/Gone/ CHANGELOG.md").verdict == "deny"
    assert changes.bash("git commit -am x").verdict == "deny"


@pytest.mark.parametrize(
    ("name", "text", "added"),
    [
        (
            "package.json",
            '{"devDependencies": {"a": "1"}, "scripts": {}}',
            ('"1"', '"1", "b": "1"'),
        ),
        ("pyproject.toml", '[project]\ndependencies = ["a>=1"]\n', ('1"', '1", "b[x]"')),
        ("pyproject.toml", '[dependency-groups]\ndev = ["a>=1"]\n', ('1"', '1", "b"')),
        ("Cargo.toml", '[workspace.dependencies]\na = "1"\n', ("a =", 'b = { path = "b" }\na =')),
        ("go.mod", "require (\n\tx.org/a v1.0.0\n)\n", (")", "\tx.org/b v0.2.0\n)")),
        ("requirements-dev.txt", "\ufeffa==1\r\n", ("a==1", "a==1\r\nb")),
        ("Gemfile", 'gem "a", "~> 1"\n', ("gem", "gem 'b'\ngem")),
    ],
)
def test_a_new_dependency_is_asked_about_and_a_new_version_is_not(changes, name, text, added):
    changes.repository({name: text})
    assert create(changes, name, text.replace(*added)) == "ask"
    assert create(changes, name, text.replace("1", "2")) == "pass"


def test_a_dependency_that_the_user_asked_for_passes(changes):
    changes.repository({"package.json": "{}"})
    changes.fire("UserPromptSubmit", prompt="Check the input with zod")
    asked = ["pnpm add -D @types/node", "npm i zod lodash", "uv add httpx", "cargo add serde"]
    assert set(verdicts(changes, *asked)) == {"ask"}
    passed = ["npm i zod@3", "pnpm install --frozen-lockfile", "npm ci", "npm install --prefix web"]
    assert verdicts(changes, *passed) == ["pass"] * 4


@needs_ast_grep
@pytest.mark.parametrize(
    ("name", "text", "old", "new"),
    [
        ("a.spec.ts", "test.each([1])('a', f)\n", "test.each", "test.concurrent.only.each"),
        ("a.test.js", "it('a', f)\nit('b', f)\n", "it('b'", "// it('b'"),
        ("a.test.js", "describe('a', f)\n", "describe", "xdescribe"),
        ("tests/test_a.py", "def test_a():\n    f()\n", "def", "@pytest.mark.xfail\ndef"),
        ("a_test.go", "func TestA(t *T) {\n\tf()\n}\n", "f()", 't.Skip("flaky")'),
        ("src/a.rs", "#[test]\nfn a() {}\n", "fn", "#[ignore]\nfn"),
        ("ATest.java", "class A {\n@Test\nvoid a() {}\n}\n", "@Test", "@Disabled @Test"),
    ],
)
def test_a_weakened_test_is_asked_about(changes, name, text, old, new):
    changes.repository({name: text})
    assert edit(changes, name, old, new) == "ask"
    comment = "#" if name.endswith(".py") else "//"
    assert create(changes, name, f"{comment} Never it.only or @Disabled.\n{text}") == "pass"
    assert changes.run_bash(f"mkdir -p x/tests && git mv {name} x/tests/").silent


def test_an_allow_that_can_never_hold_is_warned_of(box):
    rule = '[[policy]]\nid = "{}"\non = "shell.exec"\nwhen.command = "{}"\nthen.{}\n'
    rules = rule.format("look", "brew list", "allow = true") + rule.format(
        "rest", "brew", 'ask = "?"'
    )
    box.bundle(rules)
    assert "team/rest also fires" in CliRunner().invoke(cpo, ["check"]).output
    box.bundle(f'{rules}unless.command = "brew list"')
    assert "also fires" not in CliRunner().invoke(cpo, ["check"]).output


def test_a_projects_rules_need_no_trust_for_any_of_this(box):
    box.repository({"a.rs": "a\n"})
    program(box, "script/lint", "cargo clippy")
    for name in ("after-x-run-y", "titles-names-and-messages"):
        box.bundle(RECIPES[name], name=name, layer="project")
    rule = ('on = "shell.exec"', 'when.command.via = "script/lint"', 'then.deny = "Not now."')
    box.policy(*rule, layer="project")
    assert verdicts(box, "bash script/lint", "gh pr edit 1 -t Fix") == ["deny", "deny"]
    box.run_bash("echo b >> a.rs")
    assert "a.rs" in stop(box).reason


@needs_ast_grep
def test_an_aliased_import_is_refused_whichever_tool_writes_it(box):
    use(box, "rules-on-syntax")
    box.repository({"a.ts": "import { a as b } from './a'\n"})
    assert edit(box, "a.ts", "a as b", "a as b, c") == "pass"
    assert box.bash("echo 'import * as d from \"d\"' >> a.ts").verdict == "deny"
    assert box.run_bash("perl -pi -e 's/ }/, e as f }/' a.ts").verdict == "deny"
