"""git and its subcommands. Their long options are in `git_long_options`."""

from cpo_plugin.shell.table.row import Program, flags

_MERGE_STRATEGY = "-s -X --strategy --strategy-option"

ROWS = {
    # git's own options, which come before the subcommand.
    "git": Program(
        output="summary",
        value_flags=flags(
            "-C -c --git-dir --work-tree --namespace --config-env --attr-source --super-prefix"
            " --shallow-file"
        ),
    ),
    # Subcommands that make commits or exchange them.
    "git commit": Program(
        output="summary",
        value_flags=flags(
            "-m -F -C -c -t --message --file --reuse-message --reedit-message --author --date"
            " --template --fixup --squash --cleanup --trailer --pathspec-from-file"
        ),
        attached_flags=flags("-S -u"),
    ),
    "git push": Program(
        output="summary", value_flags=flags("-o --push-option --repo --receive-pack --exec")
    ),
    "git fetch, git pull": Program(
        output="summary",
        value_flags=flags(f"{_MERGE_STRATEGY} -j -o --depth --deepen --jobs --upload-pack"),
    ),
    "git merge": Program(
        output="summary",
        value_flags=flags(f"{_MERGE_STRATEGY} -m -F --message --file --into-name"),
        attached_flags=flags("-S"),
    ),
    "git rebase": Program(
        output="summary",
        value_flags=flags(f"{_MERGE_STRATEGY} --onto"),
        script_flags=flags("-x --exec"),
        attached_flags=flags("-S"),
    ),
    "git cherry-pick, git revert": Program(
        output="summary", value_flags=flags("-m -X --mainline --strategy --strategy-option")
    ),
    # Subcommands that change the working files or the index.
    "git checkout": Program(
        output="summary", value_flags=flags("-b -B --orphan --conflict --pathspec-from-file")
    ),
    "git switch": Program(
        output="summary", value_flags=flags("-c -C --create --force-create --orphan --conflict")
    ),
    "git restore": Program(output="summary", value_flags=flags("-s --source --pathspec-from-file")),
    "git clean": Program(output="summary", value_flags=flags("-e --exclude")),
    "git stash": Program(output="summary", value_flags=flags("-m --message --pathspec-from-file")),
    "git add, git rm, git reset": Program(
        output="summary", value_flags=flags("--pathspec-from-file")
    ),
    "git apply, git am": Program(
        output="summary", value_flags=flags("-p -C --directory --exclude --include")
    ),
    # Subcommands that manage refs, checkouts and settings.
    "git branch": Program(
        output="summary", value_flags=flags("-u --set-upstream-to --sort --format --points-at")
    ),
    "git tag": Program(
        output="summary",
        value_flags=flags("-m -F -u --message --file --local-user --sort --format --points-at"),
    ),
    "git worktree": Program(output="summary", value_flags=flags("-b -B --reason")),
    "git clone": Program(
        output="summary",
        value_flags=flags(
            "-b -o -c -j -u --branch --origin --config --depth --filter --reference --template"
            " --jobs"
        ),
    ),
    "git init": Program(
        output="summary", value_flags=flags("-b --initial-branch --template --separate-git-dir")
    ),
    "git config": Program(output="summary", value_flags=flags("-f --file --type --default")),
    "git update-ref, git notes": Program(output="summary", value_flags=flags("-m")),
    "git filter-branch": Program(
        output="summary",
        value_flags=flags(
            "-d --env-filter --tree-filter --index-filter --parent-filter --msg-filter"
            " --commit-filter --tag-name-filter --subdirectory-filter"
        ),
    ),
    # Subcommands that print.
    "git log, git show, git diff, git rev-list, git shortlog, git reflog, git blame": Program(
        output="summary",
        value_flags=flags(
            "-n -S -G -L --max-count --skip --since --until --after --before --author"
            " --committer --grep --date --diff-filter"
        ),
        attached_flags=flags("-U -M -C"),
    ),
    "git grep": Program(
        output="summary",
        skip=1,
        recursive=True,
        value_flags=flags("-A -B -C -m --max-depth"),
        skip_flags=flags("-e -f"),
        quiet_flags=flags("-q --quiet -l --name-only --files-with-matches -L -c --count"),
    ),
    "git ls-files": Program(output="summary", value_flags=flags("-x -X --exclude")),
    "git archive": Program(
        output="summary",
        value_flags=flags("--format --prefix --remote"),
        write_flags=flags("-o --output"),
    ),
    # Subcommands that run another command.
    "git bisect run": Program(wraps="command"),
    "git submodule foreach": Program(wraps="script"),
}
