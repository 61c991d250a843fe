"""The long flags of programs that accept them abbreviated, such as `rm --rec`.

They become the `long_flags` of a row, and stand apart from the rows only because they are long.
A key is a program's name, or the name of its row. A flag that ends in `=` takes a value. Those
that the row itself names need not be repeated.
"""

# Every program below has these too.
COMMON = "--help --version"

LONG_FLAGS = {
    # Readers
    "cat": """
        --number --number-nonblank --show-all --show-ends --show-nonprinting --show-tabs
        --squeeze-blank
    """,
    "tac": "--before --regex --separator=",
    "head": "--bytes= --lines= --quiet --silent --verbose --zero-terminated",
    "tail": """
        --blocks= --bytes= --follow --lines= --max-unchanged-stats= --pid= --quiet --retry --silent
        --sleep-interval= --verbose --zero-terminated
    """,
    "nl": """
        --body-numbering= --footer-numbering= --header-numbering= --join-blank-lines=
        --line-increment= --no-renumber --number-format= --number-separator= --number-width=
        --section-delimiter= --starting-line-number=
    """,
    "pr": """
        --across --columns= --date-format= --double-space --expand-tabs --first-line-number=
        --form-feed --header= --indent= --join-lines --length= --merge --no-file-warnings
        --number-lines --omit-header --omit-pagination --output-tabs --page-width= --pages=
        --sep-string --separator --show-control-chars --show-nonprinting --width=
    """,
    "fold": "--bytes --spaces --width=",
    "fmt": """
        --crown-margin --goal= --prefix= --split-only --tagged-paragraph --uniform-spacing --width=
    """,
    "expand": "--initial --tabs=",
    "cut": """
        --bytes= --characters= --complement --delimiter= --fields= --only-delimited
        --output-delimiter= --zero-terminated
    """,
    "paste": "--delimiters= --serial --zero-terminated",
    "join": "--check-order --header --ignore-case --nocheck-order --zero-terminated",
    "sort": """
        --batch-size= --buffer-size= --check --compress-program= --debug --dictionary-order
        --field-separator= --files0-from= --general-numeric-sort --human-numeric-sort --ignore-case
        --ignore-leading-blanks --ignore-nonprinting --key= --merge --month-sort --numeric-sort
        --output= --parallel= --random-sort --random-source= --reverse --sort= --stable
        --temporary-directory= --unique --version-sort --zero-terminated
    """,
    "shuf": """
        --echo --head-count= --input-range= --output= --random-source= --repeat --zero-terminated
    """,
    "uniq": """
        --all-repeated --check-chars= --count --group --ignore-case --repeated --skip-chars=
        --skip-fields= --unique --zero-terminated
    """,
    "od": """
        --address-radix= --endian= --format= --output-duplicates --read-bytes= --skip-bytes=
        --strings --traditional --width
    """,
    "base64": "--break= --decode --ignore-garbage --input= --output= --wrap=",
    "diff": """
        --binary --brief --changed-group-format= --color --context --ed --exclude= --exclude-from=
        --expand-tabs --forward-ed --from-file= --horizon-lines= --ifdef= --ignore-all-space
        --ignore-blank-lines --ignore-case --ignore-file-name-case --ignore-matching-lines=
        --ignore-space-change --ignore-tab-expansion --ignore-trailing-space --inhibit-hunk-merge
        --initial-tab --label= --left-column --line-format= --minimal --new-file --new-group-format=
        --new-line-format= --no-dereference --no-ignore-file-name-case --normal --old-group-format=
        --old-line-format= --paginate --palette= --rcs --recursive --report-identical-files
        --sdiff-merge-assist --show-c-function --show-function-line= --side-by-side
        --speed-large-files --starting-file= --strip-trailing-cr --suppress-blank-empty
        --suppress-common-lines --tabsize= --text --to-file= --unchanged-group-format=
        --unchanged-line-format= --unidirectional-new-file --unified --width=
    """,
    "grep": """
        --after-context= --basic-regexp --before-context= --binary --binary-files= --byte-offset
        --color --colour --context --count --dereference-recursive --devices= --directories=
        --exclude= --exclude-dir= --exclude-from= --extended-regexp --file= --files-with-matches
        --files-without-match --fixed-regexp --fixed-strings --group-separator= --ignore-case
        --include= --include-dir= --initial-tab --invert-match --label= --line-buffered
        --line-number --line-regexp --max-count= --no-filename --no-group-separator --no-ignore-case
        --no-messages --null --null-data --only-matching --perl-regexp --quiet --recursive --regexp=
        --silent --text --unix-byte-offsets --with-filename --word-regexp
    """,
    # Programs that change files
    "sed": """
        --binary --debug --expression= --file= --follow-symlinks --in-place --line-length=
        --null-data --posix --quiet --regexp-extended --sandbox --separate --silent --unbuffered
        --zero-terminated
    """,
    "patch": """
        --backup --backup-if-mismatch --basename-prefix= --batch --binary --check --context --debug
        --directory= --dry-run --ed --follow-symlinks --force --forward --fuzz= --get= --ifdef=
        --ignore-whitespace --input= --merge --no-backup-if-mismatch --normal --output= --posix
        --prefix= --quiet --quoting-style= --read-only= --reject-file= --reject-format=
        --remove-empty-files --reverse --set-time --set-utc --silent --strip= --suffix= --unified
        --verbose --version-control=
    """,
    "tee": "--append --ignore-interrupts --output-error",
    "touch": "--date= --no-create --no-dereference --reference= --time=",
    "mkdir": "--context --mode= --parents --verbose",
    "mktemp": "--directory --dry-run --quiet --suffix= --tmpdir",
    "truncate": "--io-blocks --no-create --reference= --size=",
    "split": """
        --additional-suffix= --bytes= --elide-empty-files --filter= --hex-suffixes --line-bytes=
        --lines= --number= --numeric-suffixes --separator= --suffix-length= --unbuffered --verbose
    """,
    "chmod": """
        --changes --no-preserve-root --preserve-root --quiet --recursive --reference= --silent
        --verbose
    """,
    "cp": """
        --archive --attributes-only --backup --context --copy-contents --dereference --force
        --interactive --link --no-clobber --no-dereference --no-preserve= --no-target-directory
        --one-file-system --parents --path --preserve --recursive --reflink --remove-destination
        --sparse= --strip-trailing-slashes --suffix= --symbolic-link --target-directory= --update
        --verbose
    """,
    "mv": """
        --backup --context --force --interactive --no-clobber --no-target-directory
        --strip-trailing-slashes --suffix= --target-directory= --update --verbose
    """,
    "ln": """
        --backup --directory --force --interactive --logical --no-dereference --no-target-directory
        --physical --relative --suffix= --symbolic --target-directory= --verbose
    """,
    "install": """
        --backup --compare --context --directory --group= --mode= --no-target-directory --owner=
        --preserve-context --preserve-timestamps --strip --strip-program= --suffix=
        --target-directory= --verbose
    """,
    "rm": """
        --dir --force --interactive --no-preserve-root --one-file-system --preserve-root --recursive
        --verbose
    """,
    "shred": "--exact --force --iterations= --random-source= --remove --size= --verbose --zero",
    "gzip": """
        --ascii --best --bits= --decompress --fast --force --keep --license --list --lzw --name
        --no-name --quiet --recursive --rsyncable --silent --stdout --suffix= --synchronous --test
        --to-stdout --uncompress --verbose
    """,
    "tar": """
        --absolute-names --acls --add-file= --after-date= --anchored --append --atime-preserve
        --auto-compress --backup --block-number --blocking-factor= --bzip2 --catenate --check-device
        --check-links --checkpoint --checkpoint-action= --clamp-mtime --compare --compress
        --concatenate --confirmation --create --delay-directory-restore --delete --dereference
        --diff --directory= --exclude= --exclude-backups --exclude-caches --exclude-caches-all
        --exclude-caches-under --exclude-from= --exclude-ignore= --exclude-ignore-recursive=
        --exclude-tag= --exclude-tag-all= --exclude-tag-under= --exclude-vcs --exclude-vcs-ignores
        --extract --file= --files-from= --force-local --format= --full-time --get --group=
        --group-map= --gunzip --gzip --hard-dereference --hole-detection= --ignore-case
        --ignore-command-error --ignore-failed-read --ignore-zeros --incremental --index-file=
        --info-script= --interactive --keep-directory-symlink --keep-newer-files --keep-old-files
        --label= --level= --list --listed-incremental= --lzip --lzma --lzop --mode= --mtime=
        --multi-volume --new-volume-script= --newer= --newer-mtime= --no-acls --no-anchored
        --no-auto-compress --no-check-device --no-delay-directory-restore --no-ignore-case
        --no-ignore-command-error --no-null --no-overwrite-dir --no-quote-chars= --no-recursion
        --no-same-owner --no-same-permissions --no-seek --no-selinux --no-unquote
        --no-verbatim-files-from --no-wildcards --no-wildcards-match-slash --no-xattrs --null
        --numeric-owner --occurrence --old-archive --one-file-system --one-top-level --overwrite
        --overwrite-dir --owner= --owner-map= --pax-option= --portability --posix --preserve-order
        --preserve-permissions --program-name= --quote-chars= --quoting-style= --read-full-records
        --record-size= --recursion --recursive-unlink --remove-files --restrict --rmt-command=
        --rsh-command= --same-order --same-owner --same-permissions --seek --selinux --show-defaults
        --show-omitted-dirs --show-snapshot-field-ranges --show-stored-names
        --show-transformed-names --skip-old-files --sort= --sparse --sparse-version=
        --starting-file= --strip-components= --suffix= --tape-length= --test-label --to-command=
        --to-stdout --totals --touch --transform= --uncompress --ungzip --unlink-first --unquote
        --update --usage --use-compress-program= --utc --verbatim-files-from --verbose --verify
        --volno-file= --warning= --wildcards --wildcards-match-slash --xattrs --xattrs-exclude=
        --xattrs-include= --xform= --xz --zstd
    """,
    "wipefs": """
        --all --backup --force --json --lock --no-act --noheadings --offset= --output= --parsable
        --quiet --types=
    """,
    # Wrappers
    "env": """
        --block-signal --chdir= --debug --default-signal --ignore-environment --ignore-signal
        --list-signal-handling --null --split-string= --unset=
    """,
    "timeout": "--foreground --kill-after= --preserve-status --signal= --verbose",
    "nice": "--adjustment=",
    "stdbuf": "--error= --input= --output=",
    "flock": """
        --close --conflict-exit-code= --exclusive --nb --no-fork --nonblocking --shared --timeout=
        --unlock --verbose --wait=
    """,
    "script": """
        --append --command= --echo= --flush --force --log-in= --log-io= --log-out= --log-timing=
        --logging-format= --output-limit= --quiet --return --timing
    """,
    "su": """
        --command= --fast --group= --login --preserve-environment --pty --session-command= --shell=
        --supp-group= --user --whitelist-environment=
    """,
    "watch": """
        --beep --chgexit --color --differences --equexit= --errexit --exec --interval= --no-title
        --no-wrap --precise
    """,
    "xargs": """
        --arg-file= --delimiter= --eof --exit --interactive --max-args= --max-chars= --max-lines
        --max-procs= --no-run-if-empty --null --open-tty --process-slot-var= --replace --show-limits
        --verbose
    """,
    # These lists are partial. They hold the flags that bear on an effect, and any flag that is a
    # prefix of one of those.
    "sudo": "--chroot= --close-from= --command-timeout= --login --other-user= --role= --type=",
    "time": "--append --portability --quiet --verbose",
    "awk": "--assign= --exec= --field-separator= --load= --source=",
    "make": "--eval= --makefile=",
    "curl": "--head --netrc --remote-name --remote-name-all",
    "wget": "--append-output= --execute= --spider --use-askpass=",
}
