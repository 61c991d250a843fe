"""git and its subcommands. Their long options are in shell/git/long_options.py."""

from cpo_plugin.shell.table import Rows, tool

_MERGING = "-s -X --strategy --strategy-option"
_LOG = (
    "-n -S -G -L --max-count --skip --since --until --after --before --author --committer --grep"
    " --date --diff-filter"
)

ROWS: Rows = {
    "git": tool(
        "-C -c --git-dir --work-tree --namespace --config-env --attr-source --super-prefix"
        " --shallow-file"
    ),
    "git commit": tool(
        "-m -F -C -c -t --message --file --reuse-message --reedit-message --author --date"
        " --template --fixup --squash --cleanup --trailer --pathspec-from-file",
        attached_flags="-S -u",
    ),
    "git push": tool("-o --push-option --repo --receive-pack --exec"),
    "git fetch,git pull": tool(_MERGING + " -j -o --depth --deepen --jobs --upload-pack"),
    "git merge": tool(_MERGING + " -m -F --message --file --into-name", attached_flags="-S"),
    "git rebase": tool(_MERGING + " --onto", script_flags="-x --exec", attached_flags="-S"),
    "git cherry-pick,git revert": tool("-m -X --mainline --strategy --strategy-option"),
    "git checkout": tool("-b -B --orphan --conflict --pathspec-from-file"),
    "git switch": tool("-c -C --create --force-create --orphan --conflict"),
    "git restore": tool("-s --source --pathspec-from-file"),
    "git clean": tool("-e --exclude"),
    "git stash": tool("-m --message --pathspec-from-file"),
    "git add,git rm,git reset": tool("--pathspec-from-file"),
    "git branch": tool("-u --set-upstream-to --sort --format --points-at"),
    "git tag": tool("-m -F -u --message --file --local-user --sort --format --points-at"),
    "git worktree": tool("-b -B --reason"),
    "git clone": tool(
        "-b -o -c -j -u --branch --origin --config --depth --filter --reference --template --jobs"
    ),
    "git init": tool("-b --initial-branch --template --separate-git-dir"),
    "git config": tool("-f --file --type --default"),
    "git log,git show,git diff,git rev-list,git shortlog,git reflog,git blame": tool(
        _LOG, attached_flags="-U -M -C"
    ),
    "git grep": tool(
        "-A -B -C -m --max-depth",
        skip=1,
        skip_flags="-e -f",
        recursive=True,
        quiet_flags="-q --quiet -l --name-only --files-with-matches -L -c --count",
    ),
    "git apply,git am": tool("-p -C --directory --exclude --include"),
    "git update-ref,git notes": tool("-m"),
    "git ls-files": tool("-x -X --exclude"),
    "git archive": tool("--format --prefix --remote", write_flags="-o --output"),
    "git filter-branch": tool(
        "-d --env-filter --tree-filter --index-filter --parent-filter --msg-filter --commit-filter"
        " --tag-name-filter --subdirectory-filter"
    ),
    "git bisect run": {"wraps": "command"},
    "git submodule foreach": {"wraps": "script"},
}
