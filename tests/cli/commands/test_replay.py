import json
import re
import uuid

DENY = 'then.deny = "No."'


def call(tool, result=None, **tool_input):
    use = {"type": "tool_use", "id": str(uuid.uuid4()), "name": tool, "input": tool_input}
    answer = {"type": "tool_result", "tool_use_id": use["id"], "content": ""}
    return [
        {"type": "assistant", "message": {"content": [use]}},
        {"type": "user", "message": {"content": [answer]}, "toolUseResult": result},
    ]


def stop():
    message = {"content": [{"type": "text", "text": "Done."}], "stop_reason": "end_turn"}
    return [{"type": "assistant", "message": message}]


def transcript(box, rows, name="s.jsonl", cwd=None, **common):
    cwd = str(cwd or box.project)
    common |= {"cwd": cwd, "sessionId": "s", "timestamp": "2026-01-02T03:04:05Z"}
    lines = [json.dumps({"uuid": str(uuid.uuid4())} | row | common) + "\n" for row in rows]
    slug = re.sub(r"[^A-Za-z0-9]", "-", cwd)
    return box.write(box.layer("user") / "projects" / slug / name, "".join(lines))


def stopped(cpo, *args):
    return [each["subject"] for each in cpo("replay", "--json", *args).json["stopped"]]


def test_it_counts_by_policy_and_lists_what_would_have_been_stopped(cpo, bare):
    bare.policy('on = "shell.exec"', 'when.command = "make"', DENY)
    transcript(bare, call("Bash", command="make a") + call("Bash", command="ls"))
    ran = cpo("replay")
    assert ran.status == 0
    assert "make a" in ran.out
    assert "team/rule  1 deny" in ran.out
    assert "2 tool calls in 1 transcript: 1 refused" in ran.out
    assert "today's stand in" in ran.out


def test_it_takes_subfolders_and_subagents_but_no_neighbour_and_no_copy(cpo, bare):
    bare.policy('on = "shell.exec"', DENY)
    first = transcript(bare, call("Bash", command="own"))
    first.with_name("resumed.jsonl").write_text(first.read_text())
    transcript(bare, call("Bash", command="sub"), cwd=bare.project / "web")
    transcript(bare, call("Bash", command="agent"), "s/subagents/a.jsonl", isSidechain=True)
    transcript(bare, call("Bash", command="neighbour"), cwd=f"{bare.project}-old")
    assert sorted(stopped(cpo)) == ["agent", "own", "sub"]


def test_unreadable_lines_are_counted_and_the_rest_is_read(cpo, bare):
    bare.policy('on = "shell.exec"', DENY)
    file = transcript(bare, call("Bash", command="ls")[:1])
    junk = b'\xff\n[1]\n{"type": "user"}\n' + b"x" * 17 * 2**20 + b'\n\n{"type": "summary"}\n'
    file.write_bytes(junk + file.read_bytes() + b'{"type": "assi')
    report = cpo("replay", "--json").json
    assert (report["unreadable"], len(report["stopped"])) == (5, 1)


def test_state_lives_in_memory_and_no_program_starts(cpo, bare):
    draft = bare.write(
        "d.toml",
        '[[policy]]\nid = "note"\non = "file.written"\n'
        'then.set.x = true\nthen.run = ["touch", "ran"]\n'
        f'[[policy]]\nid = "gate"\non = "turn.end"\nwhen.state.x = true\n{DENY}\n',
    )
    transcript(bare, stop() + call("Write", file_path="a", content="") + stop())
    assert stopped(cpo, "--draft", draft) == ["turn.end"]
    assert not (bare.project / "ran").exists()
    assert not bare.store.exists()


def test_a_write_is_judged_by_the_file_as_it_was(cpo, bare):
    bare.policy('on = "file.write"', 'when.data.added.contains = "TODO"', DENY)
    bare.write("a", "TODO\n")
    transcript(bare, call("Write", {"originalFile": "old\n"}, file_path="a", content="TODO\n"))
    assert stopped(cpo) == ["Write a"]


def test_the_recorded_branch_counts_unless_the_command_leaves_it(cpo, bare):
    bare.repository()
    bare.policy('on = "shell.exec"', 'when.command = "git gc"', 'when.git.branch = "old"', DENY)
    rows = call("Bash", command="git gc") + call("Bash", command="git switch -c new && git gc")
    transcript(bare, rows, gitBranch="old")
    assert stopped(cpo) == ["git gc"]


def test_only_what_was_typed_is_a_prompt(cpo, bare):
    bare.policy('on = "turn.prompt"', DENY)
    said = [{"type": "user", "message": {"content": t}} for t in ("hi", "<command-name>", "meta")]
    said[2]["isMeta"] = True
    transcript(bare, said)
    assert stopped(cpo) == ["hi"]


def test_no_transcripts_is_fine_and_a_broken_draft_is_not(cpo, bare):
    assert "no transcripts" in cpo("replay").out
    ran = cpo("replay", "--draft", bare.write("d.toml", "[[policy]]"))
    assert ran.status == 1
    assert "d.toml:1" in ran.err


def test_a_draft_shows_no_value_from_a_file_that_the_user_has_declared_secret(cpo, box):
    box.write(box.layer("user") / "cpo.toml", '[options.secrets]\nalso = ["vault.cfg"]\n')
    box.write("vault.cfg", "password=plum7Kettle92river\n")
    draft = box.write("draft.toml", f'[[policy]]\nid = "a"\non = "shell.exec"\n{DENY}\n')
    transcript(box, call("Bash", command="echo plum7Kettle92river"))
    assert stopped(cpo, "--draft", str(draft)) == ["echo [REDACTED]"]
