"""Commands that change no working file, beyond the writes that analysis reports for them."""

PROGRAMS = frozenset(
    ["[", "[[", ":", "basename", "cat", "cd", "cmp", "column", "comm", "cut", "date", "df", "diff", "dirname", "du", "echo", "egrep", "exit", "false", "fgrep", "file", "find", "grep", "head", "id", "jq", "ls", "nl", "popd", "printenv", "printf", "ps", "pushd", "pwd", "readlink", "realpath", "rg", "seq", "sleep", "sort", "stat", "tail", "test", "tr", "true", "type", "uname", "uniq", "wc", "which", "whoami", "xargs"]
)
GIT_SUBCOMMANDS = frozenset(
    ["add", "blame", "branch", "cat-file", "check-ignore", "describe", "diff", "diff-tree", "fetch", "for-each-ref", "grep", "log", "ls-files", "ls-remote", "ls-tree", "merge-base", "reflog", "remote", "rev-list", "rev-parse", "shortlog", "show", "show-ref", "status", "tag"]
)
# With these, one of the above writes a file or starts a program after all.
EXCEPT_WITH = frozenset(
    {"--output", "--pre", "--compress-program", "-fprint", "-fprint0", "-fprintf", "-fls"}
)
