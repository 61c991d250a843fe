"""The long options of each git subcommand that may be abbreviated.

`--name=` takes a value, and `--name!` has no opposite with `--no-`. Each subcommand has up to three
lists: its options in git 2.25, those that 2.39 adds, and those that 2.56 adds.
tests/gits/test_abbreviations.py checks them against git's own.
"""

LONG_OPTIONS: dict[str, tuple[str, ...]] = {
    "add": (
        "--all --chmod= --dry-run --edit --force --ignore-errors --ignore-missing"
        " --ignore-removal --intent-to-add --interactive --patch --pathspec-file-nul"
        " --pathspec-from-file= --refresh --renormalize --update --verbose --warn-embedded-repo",
        "--sparse",
        "--auto-advance --inter-hunk-context!= --resolved --unified!=",
    ),
    "am": (
        "--3way --abort! --binary --committer-date-is-author-date --continue! --directory="
        " --exclude= --gpg-sign --ignore-date --ignore-space-change --ignore-whitespace --include="
        " --interactive --keep --keep-cr --keep-non-patch --message-id --patch-format= --quiet"
        " --quit! --rebasing --reject --rerere-autoupdate --resolved! --resolvemsg= --scissors"
        " --show-current-patch! --signoff --skip! --utf8 --whitespace=",
        "--allow-empty! --empty!= --quoted-cr!=",
        "--no-verify --retry!",
    ),
    "apply": (
        "--3way --allow-binary-replacement --allow-overlap --apply --binary"
        " --build-fake-ancestor= --cached --check --directory= --exclude!= --ignore-space-change"
        " --ignore-whitespace --inaccurate-eof --include!= --index --intent-to-add --no-add"
        " --numstat --recount --reject --reverse --stat --summary --unidiff-zero --unsafe-paths"
        " --verbose --whitespace=",
        "--allow-empty --quiet",
        "--ours! --theirs! --union!",
    ),
    "branch": (
        "--abbrev --all --color --column --contains --copy --create-reflog --delete"
        " --edit-description --force --format= --ignore-case --list --merged --move --points-at="
        " --quiet --remotes --set-upstream --set-upstream-to= --show-current --sort= --track"
        " --unset-upstream --verbose --with! --without!",
        "--recurse-submodules",
        "--delete-merged!= --dry-run --forked!= --omit-empty",
    ),
    "checkout": (
        "--conflict= --detach --force --guess --ignore-other-worktrees"
        " --ignore-skip-worktree-bits --merge --orphan= --ours! --overlay --overwrite-ignore"
        " --patch --pathspec-file-nul --pathspec-from-file= --progress --quiet"
        " --recurse-submodules --theirs! --track",
        "",
        "--auto-advance --inter-hunk-context!= --unified!=",
    ),
    "checkout-index": (
        "--all --force --index --no-create --prefix= --quiet --stage!= --stdin --temp",
        "--ignore-skip-worktree-bits",
    ),
    "clean": ("--dry-run --exclude!= --force --interactive --quiet",),
    "clone": (
        "--bare --branch= --config= --depth= --dissociate --filter= --ipv4 --ipv6 --jobs= --local"
        " --mirror --naked --no-checkout --no-hardlinks --no-tags --origin= --progress --quiet"
        " --recurse-submodules --recursive --reference-if-able= --reference= --remote-submodules"
        " --separate-git-dir= --server-option= --shallow-exclude= --shallow-since="
        " --shallow-submodules --shared --single-branch --sparse --template= --upload-pack="
        " --verbose",
        "--also-filter-submodules --bundle-uri= --reject-shallow",
        "--ref-format= --revision=",
    ),
    "commit": (
        "--ahead-behind --all --allow-empty --allow-empty-message --amend --author= --branch"
        " --cleanup= --date= --dry-run --edit --file= --fixup= --gpg-sign --include --interactive"
        " --long --message= --no-post-rewrite --no-verify --null --only --patch"
        " --pathspec-file-nul --pathspec-from-file= --porcelain --quiet --reedit-message="
        " --reset-author --reuse-message= --short --signoff --squash= --status --template="
        " --untracked-files --verbose",
        "--trailer=",
        "--inter-hunk-context!= --unified!=",
    ),
    "config": (
        "--add --blob= --bool! --bool-or-int! --default= --edit --expiry-date! --file= --get"
        " --get-all --get-color --get-colorbool --get-regexp --get-urlmatch --global --includes"
        " --int! --list --local --name-only --null --path! --remove-section --rename-section"
        " --replace-all --show-origin --system --type= --unset --unset-all --worktree",
        "--bool-or-str! --fixed-value --show-scope",
    ),
    "config set": (
        "",
        "",
        "--all --append --blob= --bool! --bool-or-int! --bool-or-str! --comment= --expiry-date!"
        " --file= --fixed-value --global --int! --local --path! --system --type= --value="
        " --worktree",
    ),
    "config unset": (
        "",
        "",
        "--all --blob= --file= --fixed-value --global --local --system --value= --worktree",
    ),
    "fetch": (
        "--all --append --auto-gc --deepen= --depth= --dry-run --filter= --force --ipv4 --ipv6"
        " --jobs= --keep --multiple --negotiation-tip= --progress --prune --prune-tags --quiet"
        " --recurse-submodules --recurse-submodules-default= --refmap!= --server-option="
        " --set-upstream --shallow-exclude= --shallow-since= --show-forced-updates"
        " --submodule-prefix= --tags --unshallow! --update-head-ok --update-shallow --upload-pack="
        " --verbose --write-commit-graph",
        "--atomic --auto-maintenance --negotiate-only --prefetch --refetch! --stdin"
        " --write-fetch-head",
        "--negotiation-include= --negotiation-restrict= --porcelain",
    ),
    "gc": (
        "--aggressive --auto --force --keep-largest-pack --prune --quiet",
        "--cruft",
        "--detach --expire-to= --max-cruft-size!= --skip-foreground-tasks",
    ),
    "grep": (
        "--after-context= --all-match --and! --basic-regexp --before-context= --break --cached"
        " --color --column --context= --count --exclude-standard --ext-grep --extended-regexp"
        " --files-with-matches --files-without-match --fixed-strings --full-name"
        " --function-context --heading --ignore-case --invert-match --line-number --max-depth!="
        " --name-only --no-index --not! --null --only-matching --open-files-in-pager --or"
        " --perl-regexp --quiet --recurse-submodules --recursive --show-function --text --textconv"
        " --threads= --untracked --word-regexp",
        "--max-count=",
    ),
    "init": (
        "--bare --quiet --separate-git-dir= --shared! --template=",
        "--initial-branch= --object-format=",
        "--ref-format=",
    ),
    "ls-files": (
        "--abbrev --cached --debug --deleted --directory --empty-directory --eol --error-unmatch"
        " --exclude!= --exclude-from!= --exclude-per-directory= --exclude-standard! --full-name!"
        " --ignored --killed --modified --others --recurse-submodules --resolve-undo --stage"
        " --unmerged --with-tree=",
        "--deduplicate --format!= --sparse",
    ),
    "merge": (
        "--abort --allow-unrelated-histories --cleanup= --commit --continue --edit --ff"
        " --ff-only! --file! --gpg-sign --log --message= --no-verify --overwrite-ignore --progress"
        " --quiet --quit --rerere-autoupdate --signoff --squash --stat --strategy-option="
        " --strategy= --summary --verbose --verify-signatures",
        "--autostash --into-name=",
        "--compact-summary",
    ),
    "mv": (
        "--dry-run --force --verbose",
        "--sparse",
    ),
    "prune": ("--dry-run --exclude-promisor-objects --expire= --progress --verbose",),
    "pull": (
        "--all --allow-unrelated-histories --append --autostash --cleanup= --commit --depth="
        " --dry-run --edit --ff --ff-only! --force --gpg-sign --ipv4 --ipv6 --jobs --keep --log"
        " --progress --prune --quiet --rebase --recurse-submodules --refmap!= --set-upstream"
        " --show-forced-updates --signoff --squash --stat --strategy-option= --strategy= --summary"
        " --tags --unshallow! --update-shallow --upload-pack= --verbose --verify-signatures",
        "--deepen= --negotiation-tip= --server-option= --shallow-exclude= --shallow-since="
        " --verify",
        "--compact-summary --negotiation-include= --negotiation-restrict=",
    ),
    "push": (
        "--all --atomic --delete --dry-run --exec= --follow-tags --force --force-with-lease"
        " --ipv4 --ipv6 --mirror --no-verify --porcelain --progress --prune --push-option= --quiet"
        " --receive-pack= --recurse-submodules= --repo= --set-upstream --signed --tags --thin"
        " --verbose",
        "--force-if-includes",
        "--branches",
    ),
    "read-tree": (
        "--aggressive --debug-unpack --dry-run --empty --exclude-per-directory!= --index-output!="
        " --no-sparse-checkout --prefix!= --quiet --recurse-submodules --reset --trivial --verbose",
        "",
        "--super-prefix=",
    ),
    "rebase": (
        "--abort! --allow-empty-message --autosquash --autostash --committer-date-is-author-date"
        " --continue! --edit-todo! --exec= --force-rebase --fork-point --gpg-sign --ignore-date"
        " --ignore-whitespace --interactive! --keep-base --keep-empty --merge! --no-ff --no-stat"
        " --no-verify --onto= --preserve-merges --quiet --quit! --rebase-merges"
        " --rerere-autoupdate --reschedule-failed-exec --root --show-current-patch! --signoff"
        " --skip! --strategy-option= --strategy= --verbose --whitespace=",
        "--apply! --empty!= --reapply-cherry-picks --reset-author-date --update-refs",
        "--trailer=",
    ),
    "reflog delete": (
        "",
        "--dry-run --rewrite --updateref --verbose",
    ),
    "reflog drop": (
        "",
        "",
        "--all --single-worktree",
    ),
    "reflog expire": (
        "",
        "--all --dry-run --expire!= --expire-unreachable!= --rewrite --single-worktree"
        " --stale-fix --updateref --verbose",
    ),
    "reset": (
        "--hard --intent-to-add --keep --merge --mixed --patch --pathspec-file-nul"
        " --pathspec-from-file= --quiet --recurse-submodules --soft",
        "--no-refresh",
        "--auto-advance --inter-hunk-context!= --unified!=",
    ),
    "restore": (
        "--conflict= --ignore-skip-worktree-bits --ignore-unmerged --merge --ours! --overlay"
        " --patch --pathspec-file-nul --pathspec-from-file= --progress --quiet"
        " --recurse-submodules --source= --staged --theirs! --worktree",
        "",
        "--inter-hunk-context!= --unified!=",
    ),
    "rm": (
        "--cached --dry-run --force --ignore-unmatch --quiet",
        "--pathspec-file-nul --pathspec-from-file= --sparse",
    ),
    "stash apply": (
        "--index --quiet",
        "",
        "--label-base= --label-ours= --label-theirs=",
    ),
    "stash drop": ("--quiet",),
    "stash pop": ("--index --quiet",),
    "stash push": (
        "--all --include-untracked --keep-index --message= --patch --quiet",
        "--pathspec-file-nul --pathspec-from-file= --staged",
        "--auto-advance --inter-hunk-context!= --unified!=",
    ),
    "stash save": (
        "--all --include-untracked --keep-index --message= --patch --quiet",
        "--staged",
        "--auto-advance --inter-hunk-context!= --unified!=",
    ),
    "status": (
        "--ahead-behind --branch --column --find-renames! --ignore-submodules --ignored --long"
        " --no-renames --null --porcelain --short --show-stash --untracked-files --verbose",
    ),
    "switch": (
        "--conflict= --create= --detach --discard-changes --force --force-create= --guess"
        " --ignore-other-worktrees --merge --orphan= --overwrite-ignore --progress --quiet"
        " --recurse-submodules --track",
    ),
    "symbolic-ref": (
        "--delete --quiet --short",
        "--recurse",
    ),
    "tag": (
        "--annotate --cleanup= --color --column --contains --create-reflog --delete! --edit"
        " --file= --force --format= --ignore-case --list! --local-user= --merged --message!="
        " --points-at --sign --sort= --verify! --with! --without!",
        "",
        "--omit-empty --trailer=",
    ),
    "update-ref": (
        "--create-reflog --no-deref --stdin",
        "",
        "--batch-updates",
    ),
    "worktree add": (
        "--checkout --detach --force --guess-remote --lock --quiet --track",
        "--reason=",
        "--orphan --relative-paths",
    ),
    "worktree remove": (
        "",
        "--force",
    ),
}
