"""Programs that read, write, move and delete files."""

from cpo_plugin.shell.table import Rows

_SUMMARY = {"operands": "read", "output": "summary"}
_GREP_VALUES = "-A -B -C -m --max-count --context --after-context --before-context"
_GREP = {
    "skip": 1,
    "skip_flags": "-e --regexp -f --file",
    "quiet_flags": "-q --quiet --silent -l --files-with-matches -L --files-without-match -c"
    " --count",
}

ROWS: Rows = {
    # Readers
    "cat,gcat,rev,zcat,gzcat,bzcat,xzcat,zstdcat,most,pv,lolcat,ccat,vis,ul,lam": {
        "operands": "read"
    },
    "tac,gtac": {"operands": "read", "value_flags": "-s"},
    "less,zless": {
        "operands": "read",
        "value_flags": "-p -x -P",
        "write_flags": "-o -O --log-file",
    },
    "more,zmore": {"operands": "read", "number_flags": "-n -x"},
    "head,tail,ghead,gtail": {
        "operands": "read",
        "value_flags": "-n -c -s -b --lines --bytes --pid --sleep-interval",
    },
    "highlight,glow": {"operands": "read"},
    "bat,batcat,pygmentize": {
        "operands": "read",
        "value_flags": "-l -r -H --language --line-range --style --theme --paging --color",
    },
    "nl": {"operands": "read", "value_flags": "-b -d -f -h -i -l -n -s -v -w"},
    "pr": {
        "operands": "read",
        "value_flags": "-h -l -o -D -L -N -W",
        "number_flags": "-w",
        "attached_flags": "-e -i -n -s -S",
    },
    "fold": {"operands": "read", "value_flags": "-w"},
    "fmt": {"operands": "read", "value_flags": "-w -g -d -l", "number_flags": "-t"},
    "expand,unexpand": {"operands": "read", "value_flags": "-t"},
    "column": {"operands": "read", "value_flags": "-s -c -o -N"},
    "cut,gcut": {"operands": "read", "value_flags": "-d -f -c -b --delimiter --fields"},
    "paste": {"operands": "read", "value_flags": "-d"},
    "join": {"operands": "read", "value_flags": "-t -1 -2 -j -o -a -v -e"},
    "sdiff": {"operands": "read", "value_flags": "-I -w", "write_flags": "-o --output"},
    "comm,diff3,delta,difft,icdiff,vimdiff,look": {"operands": "read"},
    "sort,gsort": {
        "operands": "read",
        "value_flags": "-k -t -S -T --key --field-separator",
        "write_flags": "-o --output",
    },
    "shuf": {"operands": "read", "value_flags": "-n -i", "write_flags": "-o --output"},
    "uniq": {"operands": "read", "writes_last": True, "value_flags": "-f -s -w"},
    "tr": {},
    "envsubst": {},
    "strings": {"operands": "read", "value_flags": "-n -t -e"},
    "xxd": {
        "operands": "read",
        "writes_last": True,
        "single_dash": True,
        "value_flags": "-l -s -c -g -o -n -R -len -seek -skip -cols -groupsize -offset -name",
    },
    "od,god": {"operands": "read", "value_flags": "-t -A -N -j", "number_flags": "-S"},
    "hexdump,hd": {"operands": "read", "value_flags": "-n -s -e -f"},
    "base64,base32,basenc": {
        "operands": "read",
        "value_flags": "-w -b --wrap",
        "read_flags": "--input",
        "write_flags": "-o --output",
    },
    "iconv": {"operands": "read", "value_flags": "-f -t", "write_flags": "-o --output"},
    "diff,colordiff": {
        "operands": "read",
        "value_flags": "-U -C -I -x -X -W -F -D -S -L --label --exclude",
        "read_flags": "--from-file --to-file",
        "recursive_flags": "-r --recursive",
        "quiet_flags": "-q --brief",
    },
    "jq,gojq,jaq": {
        "operands": "read",
        "skip": 1,
        "skip_flags": "-f --from-file",
        "value_flags": "--indent -L",
        "pair_flags": "--arg --argjson --slurpfile --rawfile",
    },
    "yq,xq,tomlq": {
        "operands": "read",
        "skip": 1,
        "value_flags": "-o -p -I --output-format --input-format --indent",
        "edit_flags": "-i --inplace --in-place",
    },
    "yq e,yq eval,yq ea,yq eval-all": {"operands": "read", "skip": 1, "edit_flags": "-i --inplace"},
    "wc": _SUMMARY,
    "cmp": _SUMMARY | {"value_flags": "-n -i"},
    "sha256sum,sha1sum,sha224sum,sha384sum,sha512sum,md5sum,md5,b2sum,b3sum,cksum,sum": _SUMMARY,
    "shasum": _SUMMARY | {"value_flags": "-a"},
    "pbcopy,xclip,xsel,wl-copy,clip,nc,ncat,netcat,socat,sendmail,mail,mailx": {"output": "sent"},
    "openssl": {
        "single_dash": True,
        "load_flags": "-in -key -inkey -signkey -CAkey -CA -CAfile -sign -config",
        "write_flags": "-out -keyout",
        "output": "summary",
    },
    "openssl rsa,openssl ec,openssl pkey,openssl pkcs8,openssl pkcs12,openssl base64": {
        "single_dash": True,
        "read_flags": "-in",
        "write_flags": "-out",
        "quiet_flags": "-pubout -pubin -nokeys -export",
    },
    "gpg,gpg2,age": {
        "operands": "read",
        "value_flags": "-r -u --recipient --local-user --keyserver --recv-keys --export",
        "write_flags": "-o --output",
        "prints": "~/.gnupg/secring.gpg",
        "print_flags": "--export-secret-keys --export-secret-key --export-secret-subkeys",
        "output": "summary",
    },
    "ssh-keygen": {"value_flags": "-f -t -b -C -N -P -R -F -E -m -a", "output": "summary"},
    # Searchers
    "grep,egrep,fgrep,rgrep,ggrep,zgrep,bzgrep,xzgrep,pcregrep,ugrep": _GREP
    | {
        "value_flags": _GREP_VALUES + " -d -D --include --exclude --exclude-dir --label",
        "number_flags": "--context",
        "recursive_flags": "-r -R --recursive --dereference-recursive",
    },
    "rg": _GREP
    | {
        "value_flags": _GREP_VALUES + " -g --glob --iglob -t --type -T --type-not -r --replace -j"
        " -M -E -d --max-depth --max-columns --color --colors --sort --type-add --pre --threads"
        " --max-filesize --ignore-file --encoding",
        "quiet_flags": "-q --quiet -l --files-with-matches --files-without-match -c --count"
        " --count-matches --files",
        "recursive": True,
    },
    "ag,ack": _GREP
    | {
        "skip_flags": "",
        "value_flags": _GREP_VALUES + " -G --ignore --ignore-dir --depth",
        "recursive": True,
    },
    "findstr": {"operands": "read", "skip": 1},
    "find,gfind,bfs": {"single_dash": True},
    "fd,fdfind": {
        "value_flags": "-e -t -d -E -S -c -j --extension --type --max-depth --exclude --size"
        " --changed-within --changed-before",
    },
    "ls,gls": {"value_flags": "-I -w --ignore", "output": "summary"},
    # Editors
    "sed,gsed": {
        "operands": "read",
        "skip": 1,
        "skip_flags": "-e --expression -f --file",
        "attached_flags": "-i -I",
        "number_flags": "-l",
        "edit_flags": "-i -I --in-place",
    },
    "awk,gawk,mawk,nawk": {
        "operands": "read",
        "skip": 1,
        "skip_flags": "-f --file",
        "value_flags": "-F -v -i --include",
        "edit_flags": "-i",
    },
    "perl,ruby": {
        "skip": 1,
        "skip_flags": "-e -E",
        "attached_flags": "-i -I -M -m -F -r",
        "edit_flags": "-i",
    },
    "sd": {"operands": "edit", "skip": 2, "dry_run_flags": "-p --preview"},
    "ed,ex,dos2unix,unix2dos": {"operands": "edit"},
    "vi,vim,nvim,view,nano,emacs": {"operands": "read", "value_flags": "-c -u -S --cmd"},
    "patch": {
        "value_flags": "-p -F -B -D -V -Y -g -o -r -z --strip",
        "read_flags": "-i --input",
        "chdir_flags": "-d --directory",
        "dry_run_flags": "--dry-run --check -C",
    },
    # Writers
    "tee,gtee": {"operands": "overwrite", "append_flags": "-a --append"},
    "sponge": {"operands": "overwrite", "append_flags": "-a", "output": "none"},
    "touch,gtouch": {
        "operands": "create",
        "value_flags": "-d -t -r -A --date --reference",
        "output": "none",
    },
    "mkdir,gmkdir": {"value_flags": "-m --mode"},
    "mkfifo": {"operands": "create", "value_flags": "-m --mode", "output": "none"},
    "mktemp,gmktemp": {"value_flags": "-p --suffix"},
    "truncate,gtruncate": {
        "operands": "overwrite",
        "value_flags": "-s -r --size",
        "output": "none",
    },
    "fallocate": {"operands": "edit", "value_flags": "-l -o --length --offset"},
    "split,csplit": _SUMMARY | {"value_flags": "-l -b -n -a -C -f -p -t"},
    "dd,gdd,dcfldd": {},
    "chmod,chown,chgrp": {"skip": 1, "output": "none"},
    "ditto": {"value_flags": "--arch --bom", "recursive": True},
    "cp,gcp": {
        "value_flags": "-t --target-directory --suffix",
        "recursive_flags": "-r -R -a --recursive --archive",
    },
    "mv,gmv": {"value_flags": "-t -S --target-directory --suffix", "recursive": True},
    "ln,gln": {"value_flags": "-t -S --target-directory --suffix"},
    "install,ginstall": {
        "value_flags": "-t -m -o -g -B -f -h -l -M -N --target-directory --mode --owner --group"
    },
    "rsync": {
        "value_flags": "-e -f -T -B --rsh --exclude --include --filter --exclude-from"
        " --include-from --files-from --link-dest --chmod --chown --port --bwlimit --timeout"
        " --backup-dir --rsync-path --log-file",
        "recursive_flags": "-r -a --recursive --archive",
        "dry_run_flags": "-n --dry-run --list-only",
    },
    "scp": {"value_flags": "-i -P -o -F -J -l -c -S", "recursive_flags": "-r"},
    # Deleters
    "rm,grm": {"operands": "delete", "recursive_flags": "-r -R --recursive", "output": "none"},
    "unlink": {"operands": "delete", "output": "none"},
    "rmdir": {"output": "none"},
    "shred,gshred": {"operands": "delete", "value_flags": "-n -s --iterations --size"},
    "srm,wipe": {"operands": "delete", "recursive_flags": "-r -R --recursive"},
    "rimraf,del-cli,trash,trash-put": {
        "operands": "delete",
        "recursive": True,
        "dry_run_flags": "--dry-run",
    },
    # Disks
    "mkfs,mke2fs,mkswap,mkdosfs,mkntfs,mkfs.ext,mkfs.xfs,mkfs.btrfs,mkfs.vfat,mkfs.fat,mkfs.exfat,"
    "mkfs.ntfs,mkfs.f2fs,mkfs.msdos,newfs,newfs_hfs,newfs_apfs,newfs_msdos,blkdiscard": {
        "operands": "overwrite",
        "value_flags": "-t -L -b -n -m -E -O -U -T -i -I --type --label",
    },
    "wipefs": {"value_flags": "-o -t", "edit_flags": "-a --all -o", "dry_run_flags": "-n --no-act"},
    "fdisk,sfdisk,gdisk,cfdisk,sgdisk": {
        "operands": "edit",
        "dry_run_flags": "-l --list -d --dump -p --print -J --json -s",
    },
    # Archivers
    "tar,gtar,bsdtar": {
        "value_flags": "-f -C -T -X -I -b -g -F -K -N -V --file --directory --exclude"
        " --exclude-from --files-from --strip-components --transform",
    },
    "zip": {"value_flags": "-P -b -n", "recursive_flags": "-r --recurse-paths"},
    "unzip": {"value_flags": "-d -P", "dry_run_flags": "-l -t -v -Z"},
    "gzip,bzip2,xz,pigz,lzma,gunzip,bunzip2,unxz": {"value_flags": "-S -T --suffix"},
    "zstd,lz4,brotli": _SUMMARY | {"write_flags": "-o"},
    # The network
    "curl": {
        "value_flags": "-X -H -d -F -u -A -e -o -T -b -c -x -w -m -K -E -r -D -C -y -Y -z --request"
        " --header --data --data-raw --data-binary --data-ascii --data-urlencode --json --form"
        " --form-string --user --user-agent --referer --output --output-dir --upload-file --cookie"
        " --cookie-jar --proxy --write-out --max-time --connect-timeout --retry --retry-delay"
        " --retry-max-time --config --cert --key --cacert --range --dump-header --url --resolve"
        " --connect-to --unix-socket --proto --max-redirs --limit-rate --oauth2-bearer --noproxy"
        " --netrc-file --interface --aws-sigv4 --continue-at --url-query --trace --trace-ascii",
    },
    "wget": {
        "value_flags": "-O -o -a -P -i -U -t -T -w -e -l -A -R -D --output-document --output-file"
        " --directory-prefix --input-file --user-agent --tries --timeout --header --post-data"
        " --post-file --body-data --body-file --user --password --method --referer",
    },
    "http,https,xh,xhs": {"value_flags": "-a -A -o -p --auth --output --session --timeout"},
}
