"""Commands that change no working file, beyond the writes that analysis reports for them."""

_PROGRAMS = """
    [ [[ : awk base64 basename cat cd cmp column comm cut date df diff dirname du echo egrep exit
    false fgrep file find grep head id jq ls md5 md5sum nl pgrep popd printenv printf ps pushd pwd
    read readlink realpath rg sed seq sha1sum sha256sum shasum sleep sort stat tail test tr true
    type uname uniq wc which whoami xargs
"""
_GIT_SUBCOMMANDS = """
    add blame branch cat-file check-ignore describe diff diff-tree fetch for-each-ref grep log
    ls-files ls-remote ls-tree merge-base reflog remote rev-list rev-parse shortlog show show-ref
    status tag
"""
_GH_SUBCOMMANDS = "api label search status workflow"
_GH_VERBS = "checks comment diff edit list ready review status view watch"
# With these, one of the above writes a file or starts a program after all.
_EXCEPT_WITH = "--output --pre --compress-program -fprint -fprint0 -fprintf -fls"

PROGRAMS = frozenset(_PROGRAMS.split())
GIT_SUBCOMMANDS = frozenset(_GIT_SUBCOMMANDS.split())
EXCEPT_WITH = frozenset(_EXCEPT_WITH.split())
GH_SUBCOMMANDS = frozenset(_GH_SUBCOMMANDS.split())
GH_VERBS = frozenset(_GH_VERBS.split())
