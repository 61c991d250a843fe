"""Bash that shfmt can't read as it is. The real bash says which harmless commands each runs."""

import subprocess

import pytest

from cpo_plugin.shell.model import ShellError
from tests.shells import needs_bash_4

KEYS = " ".join(f"[k {number}]=v" for number in range(30))


@pytest.mark.parametrize(
    "text",
    [
        "declare -A m=([x.y]=2 [a b]=$(touch a) [http://x]=1 [*.js]=1); touch b",
        f"declare -A m=({KEYS}); touch a",
        'declare -A m; m[é b]=2; echo "é ${m[a:b]} ${m[c $(touch a)]}"',
        "((cd .; touch a) | head)",
        "(((touch a; touch b) | cat) || touch a)",
        'echo "$((touch a; echo ")") | head)"; ((n = 1)); ((touch b) 2>&1)',
        "op=+; echo $((1 $op 2$(touch a)))",
        "x=$(cat <<EOF\ntouch no\nEOF); touch a",
        "x=\"$(cat <<'EOF'\nno\nEOF)\"\ntouch a\nx=\"$(cat <<'EOF'\nno\nEOF\n)\"",
        "cat > a <<EOF\n$(touch b)\n  EOF\ntouch no",
        "touch a; cat <<'EOF'",
        "x=$(\ncat <<EOF\nno\nEOF); touch a",
    ],
)
@needs_bash_4
def test_the_files_are_those_that_bash_makes(sh, text):
    expected = {sh.short(access.path) for access in sh.accesses(text)}
    before = set(sh.box.project.iterdir())
    subprocess.run(["bash", "-c", text], cwd=sh.project, capture_output=True, check=False)
    made = {path.name for path in set(sh.box.project.iterdir()) - before}
    assert made == expected


@pytest.mark.parametrize("text", ["! ! true", "echo ${a~}", "((a b", "m[a b", "x=$(cat <<EOF\na"])
def test_a_refusal_gives_the_place_and_never_says_invalid(sh, text):
    with pytest.raises(ShellError, match=r"can't be read as bash or zsh: 1:\d.*plainer way"):
        sh.script(text)
