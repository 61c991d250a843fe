"""The long options of each git subcommand that accepts them abbreviated.

`--name=` takes a value, and `--name!` has no opposite with `--no-`. A test checks the lists
against those of the installed git.
"""

from msgspec import Struct


class LongOptions(Struct, kw_only=True):
    """A subcommand's options in git 2.25, and those that two later versions add."""

    in_2_25: str = ""
    by_2_39: str = ""
    by_2_56: str = ""

    def oldest_first(self) -> list[list[str]]:
        """List the options that each version brought."""
        return [self.in_2_25.split(), self.by_2_39.split(), self.by_2_56.split()]


LONG_OPTIONS = {
    "add": LongOptions(
        in_2_25="--all --chmod= --dry-run --edit --force --ignore-errors --ignore-missing"
        " --ignore-removal --intent-to-add --interactive --patch --pathspec-file-nul"
        " --pathspec-from-file= --refresh --renormalize --update --verbose"
        " --warn-embedded-repo",
        by_2_39="--sparse",
        by_2_56="--auto-advance --inter-hunk-context!= --resolved --unified!=",
    ),
    "am": LongOptions(
        in_2_25="--3way --abort! --binary --committer-date-is-author-date --continue! --directory="
        " --exclude= --gpg-sign --ignore-date --ignore-space-change --ignore-whitespace"
        " --include= --interactive --keep --keep-cr --keep-non-patch --message-id"
        " --patch-format= --quiet --quit! --rebasing --reject --rerere-autoupdate"
        " --resolved! --resolvemsg= --scissors --show-current-patch! --signoff --skip!"
        " --utf8 --whitespace=",
        by_2_39="--allow-empty! --empty!= --quoted-cr!=",
        by_2_56="--no-verify --retry!",
    ),
    "apply": LongOptions(
        in_2_25="--3way --allow-binary-replacement --allow-overlap --apply --binary"
        " --build-fake-ancestor= --cached --check --directory= --exclude!="
        " --ignore-space-change --ignore-whitespace --inaccurate-eof --include!= --index"
        " --intent-to-add --no-add --numstat --recount --reject --reverse --stat --summary"
        " --unidiff-zero --unsafe-paths --verbose --whitespace=",
        by_2_39="--allow-empty --quiet",
        by_2_56="--ours! --theirs! --union!",
    ),
    "branch": LongOptions(
        in_2_25="--abbrev --all --color --column --contains --copy --create-reflog --delete"
        " --edit-description --force --format= --ignore-case --list --merged --move"
        " --points-at= --quiet --remotes --set-upstream --set-upstream-to= --show-current"
        " --sort= --track --unset-upstream --verbose --with! --without!",
        by_2_39="--recurse-submodules",
        by_2_56="--delete-merged!= --dry-run --forked!= --omit-empty",
    ),
    "checkout": LongOptions(
        in_2_25="--conflict= --detach --force --guess --ignore-other-worktrees"
        " --ignore-skip-worktree-bits --merge --orphan= --ours! --overlay"
        " --overwrite-ignore --patch --pathspec-file-nul --pathspec-from-file= --progress"
        " --quiet --recurse-submodules --theirs! --track",
        by_2_56="--auto-advance --inter-hunk-context!= --unified!=",
    ),
    "checkout-index": LongOptions(
        in_2_25="--all --force --index --no-create --prefix= --quiet --stage!= --stdin --temp",
        by_2_39="--ignore-skip-worktree-bits",
    ),
    "clean": LongOptions(in_2_25="--dry-run --exclude!= --force --interactive --quiet"),
    "clone": LongOptions(
        in_2_25="--bare --branch= --config= --depth= --dissociate --filter= --ipv4 --ipv6 --jobs="
        " --local --mirror --naked --no-checkout --no-hardlinks --no-tags --origin="
        " --progress --quiet --recurse-submodules --recursive --reference-if-able="
        " --reference= --remote-submodules --separate-git-dir= --server-option="
        " --shallow-exclude= --shallow-since= --shallow-submodules --shared --single-branch"
        " --sparse --template= --upload-pack= --verbose",
        by_2_39="--also-filter-submodules --bundle-uri= --reject-shallow",
        by_2_56="--ref-format= --revision=",
    ),
    "commit": LongOptions(
        in_2_25="--ahead-behind --all --allow-empty --allow-empty-message --amend --author="
        " --branch --cleanup= --date= --dry-run --edit --file= --fixup= --gpg-sign"
        " --include --interactive --long --message= --no-post-rewrite --no-verify --null"
        " --only --patch --pathspec-file-nul --pathspec-from-file= --porcelain --quiet"
        " --reedit-message= --reset-author --reuse-message= --short --signoff --squash="
        " --status --template= --untracked-files --verbose",
        by_2_39="--trailer=",
        by_2_56="--inter-hunk-context!= --unified!=",
    ),
    "config": LongOptions(
        in_2_25="--add --blob= --bool! --bool-or-int! --default= --edit --expiry-date! --file="
        " --get --get-all --get-color --get-colorbool --get-regexp --get-urlmatch --global"
        " --includes --int! --list --local --name-only --null --path! --remove-section"
        " --rename-section --replace-all --show-origin --system --type= --unset --unset-all"
        " --worktree",
        by_2_39="--bool-or-str! --fixed-value --show-scope",
    ),
    "config set": LongOptions(
        by_2_56="--all --append --blob= --bool! --bool-or-int! --bool-or-str! --comment="
        " --expiry-date! --file= --fixed-value --global --int! --local --path! --system"
        " --type= --value= --worktree",
    ),
    "config unset": LongOptions(
        by_2_56="--all --blob= --file= --fixed-value --global --local --system --value= --worktree",
    ),
    "fetch": LongOptions(
        in_2_25="--all --append --auto-gc --deepen= --depth= --dry-run --filter= --force --ipv4"
        " --ipv6 --jobs= --keep --multiple --negotiation-tip= --progress --prune"
        " --prune-tags --quiet --recurse-submodules --recurse-submodules-default="
        " --refmap!= --server-option= --set-upstream --shallow-exclude= --shallow-since="
        " --show-forced-updates --submodule-prefix= --tags --unshallow! --update-head-ok"
        " --update-shallow --upload-pack= --verbose --write-commit-graph",
        by_2_39="--atomic --auto-maintenance --negotiate-only --prefetch --refetch! --stdin"
        " --write-fetch-head",
        by_2_56="--negotiation-include= --negotiation-restrict= --porcelain",
    ),
    "gc": LongOptions(
        in_2_25="--aggressive --auto --force --keep-largest-pack --prune --quiet",
        by_2_39="--cruft",
        by_2_56="--detach --expire-to= --max-cruft-size!= --skip-foreground-tasks",
    ),
    "grep": LongOptions(
        in_2_25="--after-context= --all-match --and! --basic-regexp --before-context= --break"
        " --cached --color --column --context= --count --exclude-standard --ext-grep"
        " --extended-regexp --files-with-matches --files-without-match --fixed-strings"
        " --full-name --function-context --heading --ignore-case --invert-match"
        " --line-number --max-depth!= --name-only --no-index --not! --null --only-matching"
        " --open-files-in-pager --or --perl-regexp --quiet --recurse-submodules --recursive"
        " --show-function --text --textconv --threads= --untracked --word-regexp",
        by_2_39="--max-count=",
    ),
    "init": LongOptions(
        in_2_25="--bare --quiet --separate-git-dir= --shared! --template=",
        by_2_39="--initial-branch= --object-format=",
        by_2_56="--ref-format=",
    ),
    "ls-files": LongOptions(
        in_2_25="--abbrev --cached --debug --deleted --directory --empty-directory --eol"
        " --error-unmatch --exclude!= --exclude-from!= --exclude-per-directory="
        " --exclude-standard! --full-name! --ignored --killed --modified --others"
        " --recurse-submodules --resolve-undo --stage --unmerged --with-tree=",
        by_2_39="--deduplicate --format!= --sparse",
    ),
    "merge": LongOptions(
        in_2_25="--abort --allow-unrelated-histories --cleanup= --commit --continue --edit --ff"
        " --ff-only! --file! --gpg-sign --log --message= --no-verify --overwrite-ignore"
        " --progress --quiet --quit --rerere-autoupdate --signoff --squash --stat"
        " --strategy-option= --strategy= --summary --verbose --verify-signatures",
        by_2_39="--autostash --into-name=",
        by_2_56="--compact-summary",
    ),
    "mv": LongOptions(in_2_25="--dry-run --force --verbose", by_2_39="--sparse"),
    "prune": LongOptions(
        in_2_25="--dry-run --exclude-promisor-objects --expire= --progress --verbose",
    ),
    "pull": LongOptions(
        in_2_25="--all --allow-unrelated-histories --append --autostash --cleanup= --commit"
        " --depth= --dry-run --edit --ff --ff-only! --force --gpg-sign --ipv4 --ipv6 --jobs"
        " --keep --log --progress --prune --quiet --rebase --recurse-submodules --refmap!="
        " --set-upstream --show-forced-updates --signoff --squash --stat --strategy-option="
        " --strategy= --summary --tags --unshallow! --update-shallow --upload-pack="
        " --verbose --verify-signatures",
        by_2_39="--deepen= --negotiation-tip= --server-option= --shallow-exclude= --shallow-since="
        " --verify",
        by_2_56="--compact-summary --negotiation-include= --negotiation-restrict=",
    ),
    "push": LongOptions(
        in_2_25="--all --atomic --delete --dry-run --exec= --follow-tags --force"
        " --force-with-lease --ipv4 --ipv6 --mirror --no-verify --porcelain --progress"
        " --prune --push-option= --quiet --receive-pack= --recurse-submodules= --repo="
        " --set-upstream --signed --tags --thin --verbose",
        by_2_39="--force-if-includes",
        by_2_56="--branches",
    ),
    "read-tree": LongOptions(
        in_2_25="--aggressive --debug-unpack --dry-run --empty --exclude-per-directory!="
        " --index-output!= --no-sparse-checkout --prefix!= --quiet --recurse-submodules"
        " --reset --trivial --verbose",
        by_2_56="--super-prefix=",
    ),
    "rebase": LongOptions(
        in_2_25="--abort! --allow-empty-message --autosquash --autostash"
        " --committer-date-is-author-date --continue! --edit-todo! --exec= --force-rebase"
        " --fork-point --gpg-sign --ignore-date --ignore-whitespace --interactive!"
        " --keep-base --keep-empty --merge! --no-ff --no-stat --no-verify --onto="
        " --preserve-merges --quiet --quit! --rebase-merges --rerere-autoupdate"
        " --reschedule-failed-exec --root --show-current-patch! --signoff --skip!"
        " --strategy-option= --strategy= --verbose --whitespace=",
        by_2_39="--apply! --empty!= --reapply-cherry-picks --reset-author-date --update-refs",
        by_2_56="--trailer=",
    ),
    "reflog delete": LongOptions(by_2_39="--dry-run --rewrite --updateref --verbose"),
    "reflog drop": LongOptions(by_2_56="--all --single-worktree"),
    "reflog expire": LongOptions(
        by_2_39="--all --dry-run --expire!= --expire-unreachable!= --rewrite --single-worktree"
        " --stale-fix --updateref --verbose",
    ),
    "reset": LongOptions(
        in_2_25="--hard --intent-to-add --keep --merge --mixed --patch --pathspec-file-nul"
        " --pathspec-from-file= --quiet --recurse-submodules --soft",
        by_2_39="--no-refresh",
        by_2_56="--auto-advance --inter-hunk-context!= --unified!=",
    ),
    "restore": LongOptions(
        in_2_25="--conflict= --ignore-skip-worktree-bits --ignore-unmerged --merge --ours!"
        " --overlay --patch --pathspec-file-nul --pathspec-from-file= --progress --quiet"
        " --recurse-submodules --source= --staged --theirs! --worktree",
        by_2_56="--inter-hunk-context!= --unified!=",
    ),
    "rm": LongOptions(
        in_2_25="--cached --dry-run --force --ignore-unmatch --quiet",
        by_2_39="--pathspec-file-nul --pathspec-from-file= --sparse",
    ),
    "stash apply": LongOptions(
        in_2_25="--index --quiet",
        by_2_56="--label-base= --label-ours= --label-theirs=",
    ),
    "stash drop": LongOptions(in_2_25="--quiet"),
    "stash pop": LongOptions(in_2_25="--index --quiet"),
    "stash push": LongOptions(
        in_2_25="--all --include-untracked --keep-index --message= --patch --quiet",
        by_2_39="--pathspec-file-nul --pathspec-from-file= --staged",
        by_2_56="--auto-advance --inter-hunk-context!= --unified!=",
    ),
    "stash save": LongOptions(
        in_2_25="--all --include-untracked --keep-index --message= --patch --quiet",
        by_2_39="--staged",
        by_2_56="--auto-advance --inter-hunk-context!= --unified!=",
    ),
    "status": LongOptions(
        in_2_25="--ahead-behind --branch --column --find-renames! --ignore-submodules --ignored"
        " --long --no-renames --null --porcelain --short --show-stash --untracked-files"
        " --verbose",
    ),
    "switch": LongOptions(
        in_2_25="--conflict= --create= --detach --discard-changes --force --force-create= --guess"
        " --ignore-other-worktrees --merge --orphan= --overwrite-ignore --progress --quiet"
        " --recurse-submodules --track",
    ),
    "symbolic-ref": LongOptions(in_2_25="--delete --quiet --short", by_2_39="--recurse"),
    "tag": LongOptions(
        in_2_25="--annotate --cleanup= --color --column --contains --create-reflog --delete!"
        " --edit --file= --force --format= --ignore-case --list! --local-user= --merged"
        " --message!= --points-at --sign --sort= --verify! --with! --without!",
        by_2_56="--omit-empty --trailer=",
    ),
    "update-ref": LongOptions(
        in_2_25="--create-reflog --no-deref --stdin",
        by_2_56="--batch-updates",
    ),
    "worktree add": LongOptions(
        in_2_25="--checkout --detach --force --guess-remote --lock --quiet --track",
        by_2_39="--reason=",
        by_2_56="--orphan --relative-paths",
    ),
    "worktree remove": LongOptions(by_2_39="--force"),
}
