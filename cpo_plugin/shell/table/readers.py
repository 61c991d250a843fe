"""Programs that print, filter, sum up or search files."""

from cpo_plugin.shell.table.row import Program, flags

_SHARED_WITH_GREP = "-A -B -C -m --max-count --context --after-context --before-context"

ROWS = {
    # Pagers and viewers, which print whole files.
    "cat, gcat, rev, zcat, gzcat, bzcat, xzcat, zstdcat, most, pv, lolcat, ccat, vis, "
    "ul, lam": Program(operands="read"),
    "tac, gtac": Program(operands="read", value_flags=flags("-s")),
    "less, zless": Program(
        operands="read", value_flags=flags("-p -x -P"), write_flags=flags("-o -O --log-file")
    ),
    "more, zmore": Program(operands="read", number_flags=flags("-n -x")),
    "head, tail, ghead, gtail": Program(
        operands="read", value_flags=flags("-n -c -s -b --lines --bytes --pid --sleep-interval")
    ),
    "highlight, glow": Program(operands="read"),
    "bat, batcat, pygmentize": Program(
        operands="read",
        value_flags=flags("-l -r -H --language --line-range --style --theme --paging --color"),
    ),
    # Text filters, which print what they read in another form.
    "nl": Program(operands="read", value_flags=flags("-b -d -f -h -i -l -n -s -v -w")),
    "pr": Program(
        operands="read",
        value_flags=flags("-h -l -o -D -L -N -W"),
        number_flags=flags("-w"),
        attached_flags=flags("-e -i -n -s -S"),
    ),
    "fold": Program(operands="read", value_flags=flags("-w")),
    "fmt": Program(operands="read", value_flags=flags("-w -g -d -l"), number_flags=flags("-t")),
    "expand, unexpand": Program(operands="read", value_flags=flags("-t")),
    "column": Program(operands="read", value_flags=flags("-s -c -o -N")),
    "cut, gcut": Program(operands="read", value_flags=flags("-d -f -c -b --delimiter --fields")),
    "paste": Program(operands="read", value_flags=flags("-d")),
    "join": Program(operands="read", value_flags=flags("-t -1 -2 -j -o -a -v -e")),
    "sdiff": Program(operands="read", value_flags=flags("-I -w"), write_flags=flags("-o --output")),
    "comm, diff3, delta, difft, icdiff, vimdiff, look": Program(operands="read"),
    "sort, gsort": Program(
        operands="read",
        value_flags=flags("-k -t -S -T --key --field-separator"),
        write_flags=flags("-o --output"),
    ),
    "shuf": Program(operands="read", value_flags=flags("-n -i"), write_flags=flags("-o --output")),
    "uniq": Program(operands="read", writes_last=True, value_flags=flags("-f -s -w")),
    "tr": Program(),
    "envsubst": Program(),
    # Dumpers and encoders. What they print can be turned back into the content.
    "strings": Program(operands="read", value_flags=flags("-n -t -e")),
    "xxd": Program(
        operands="read",
        writes_last=True,
        single_dash=True,
        value_flags=flags("-l -s -c -g -o -n -R -len -seek -skip -cols -groupsize -offset -name"),
    ),
    "od, god": Program(operands="read", value_flags=flags("-t -A -N -j"), number_flags=flags("-S")),
    "hexdump, hd": Program(operands="read", value_flags=flags("-n -s -e -f")),
    "base64, base32, basenc": Program(
        operands="read",
        value_flags=flags("-w -b --wrap"),
        read_flags=flags("--input"),
        write_flags=flags("-o --output"),
    ),
    "iconv": Program(operands="read", value_flags=flags("-f -t"), write_flags=flags("-o --output")),
    # Programs that compare files or query structured data.
    "diff, colordiff": Program(
        operands="read",
        value_flags=flags("-U -C -I -x -X -W -F -D -S -L --label --exclude"),
        read_flags=flags("--from-file --to-file"),
        recursive_flags=flags("-r --recursive"),
        quiet_flags=flags("-q --brief"),
    ),
    "jq, gojq, jaq": Program(
        operands="read",
        skip=1,
        skip_flags=flags("-f --from-file"),
        value_flags=flags("--indent -L"),
        pair_flags=flags("--arg --argjson --slurpfile --rawfile"),
    ),
    "yq, xq, tomlq": Program(
        operands="read",
        skip=1,
        value_flags=flags("-o -p -I --output-format --input-format --indent"),
        edit_flags=flags("-i --inplace --in-place"),
    ),
    "yq e, yq eval, yq ea, yq eval-all": Program(
        operands="read", skip=1, edit_flags=flags("-i --inplace")
    ),
    # Counters and checksums, which give no content away.
    "wc": Program(operands="read", output="summary"),
    "cmp": Program(operands="read", output="summary", value_flags=flags("-n -i")),
    "sha256sum, sha1sum, sha224sum, sha384sum, sha512sum, md5sum, md5, b2sum, b3sum, "
    "cksum, sum": Program(operands="read", output="summary"),
    "shasum": Program(operands="read", output="summary", value_flags=flags("-a")),
    # Programs that send their input to the clipboard or to another machine.
    "pbcopy, xclip, xsel, wl-copy, clip, nc, ncat, netcat, socat, sendmail, mail, mailx": Program(
        output="sent"
    ),
    # Key tools. Most use a private key without printing it.
    "openssl": Program(
        single_dash=True,
        output="summary",
        load_flags=flags("-in -key -inkey -signkey -CAkey -CA -CAfile -sign -config"),
        write_flags=flags("-out -keyout"),
    ),
    "openssl rsa, openssl ec, openssl pkey, openssl pkcs8, openssl pkcs12, openssl base64": Program(
        single_dash=True,
        read_flags=flags("-in"),
        write_flags=flags("-out"),
        quiet_flags=flags("-pubout -pubin -nokeys -export"),
    ),
    "gpg, gpg2, age": Program(
        operands="read",
        prints="~/.gnupg/secring.gpg",
        output="summary",
        value_flags=flags("-r -u --recipient --local-user --keyserver --recv-keys --export"),
        write_flags=flags("-o --output"),
        print_flags=flags("--export-secret-keys --export-secret-key --export-secret-subkeys"),
    ),
    "ssh-keygen": Program(output="summary", value_flags=flags("-f -t -b -C -N -P -R -F -E -m -a")),
    # Searchers of content. The first operand is the pattern, unless a flag gives it.
    "grep, egrep, fgrep, rgrep, ggrep, zgrep, bzgrep, xzgrep, pcregrep, ugrep": Program(
        skip=1,
        skip_flags=flags("-e --regexp -f --file"),
        quiet_flags=flags(
            "-q --quiet --silent -l --files-with-matches -L --files-without-match -c --count"
        ),
        value_flags=flags(f"{_SHARED_WITH_GREP} -d -D --include --exclude --exclude-dir --label"),
        number_flags=flags("--context"),
        recursive_flags=flags("-r -R --recursive --dereference-recursive"),
    ),
    "rg": Program(
        skip=1,
        recursive=True,
        skip_flags=flags("-e --regexp -f --file"),
        quiet_flags=flags(
            "-q --quiet -l --files-with-matches --files-without-match -c --count --count-matches"
            " --files"
        ),
        value_flags=flags(
            f"{_SHARED_WITH_GREP} -g --glob --iglob -t --type -T --type-not -r --replace -j -M"
            " -E -d --max-depth --max-columns --color --colors --sort --type-add --pre --threads"
            " --max-filesize --ignore-file --encoding"
        ),
    ),
    "ag, ack": Program(
        skip=1,
        recursive=True,
        quiet_flags=flags(
            "-q --quiet --silent -l --files-with-matches -L --files-without-match -c --count"
        ),
        value_flags=flags(f"{_SHARED_WITH_GREP} -G --ignore --ignore-dir --depth"),
    ),
    "findstr": Program(operands="read", skip=1),
    # Programs that list or describe files without reading them.
    "find, gfind, bfs": Program(single_dash=True),
    "fd, fdfind": Program(
        value_flags=flags(
            "-e -t -d -E -S -c -j --extension --type --max-depth --exclude --size"
            " --changed-within --changed-before"
        )
    ),
    "ls, gls": Program(output="summary", value_flags=flags("-I -w --ignore")),
    "stat": Program(output="summary", value_flags=flags("-c -f --format --printf")),
    "file, du, df, tree, sleep, date, which, type, hash, kill, wait, uname, whoami, "
    "id, hostname": Program(output="summary"),
}
