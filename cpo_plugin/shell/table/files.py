"""Programs that edit, write, move and delete files."""

from cpo_plugin.shell.table.row import Program, flags

ROWS = {
    # Stream editors. The first operand is the script, unless a flag gives it.
    "sed, gsed": Program(
        operands="read",
        skip=1,
        skip_flags=flags("-e --expression -f --file"),
        attached_flags=flags("-i -I"),
        number_flags=flags("-l"),
        edit_flags=flags("-i -I --in-place"),
    ),
    "awk, gawk, mawk, nawk": Program(
        operands="read",
        skip=1,
        skip_flags=flags("-f --file"),
        value_flags=flags("-F -v -i --include"),
        edit_flags=flags("-i"),
    ),
    "perl, ruby": Program(
        skip=1,
        skip_flags=flags("-e -E"),
        attached_flags=flags("-i -I -M -m -F -r"),
        edit_flags=flags("-i"),
    ),
    "sd": Program(operands="edit", skip=2, dry_run_flags=flags("-p --preview")),
    # Editors and patchers.
    "ed, ex, dos2unix, unix2dos": Program(operands="edit"),
    "vi, vim, nvim, view, nano, emacs": Program(
        operands="read", value_flags=flags("-c -u -S --cmd")
    ),
    "apply_patch, applypatch": Program(),
    "patch": Program(
        value_flags=flags("-p -F -B -D -V -Y -g -o -r -z --strip"),
        read_flags=flags("-i --input"),
        chdir_flags=flags("-d --directory"),
        dry_run_flags=flags("--dry-run --check -C"),
    ),
    # Programs that make a file or write to it.
    "tee, gtee": Program(operands="overwrite", append_flags=flags("-a --append")),
    "sponge": Program(operands="overwrite", output="none", append_flags=flags("-a")),
    "touch, gtouch": Program(
        operands="create", output="none", value_flags=flags("-d -t -r -A --date --reference")
    ),
    "mkdir, gmkdir": Program(value_flags=flags("-m --mode")),
    "mkfifo": Program(operands="create", output="none", value_flags=flags("-m --mode")),
    "mktemp, gmktemp": Program(value_flags=flags("-p --suffix")),
    "truncate, gtruncate": Program(
        operands="overwrite", output="none", value_flags=flags("-s -r --size")
    ),
    "fallocate": Program(operands="edit", value_flags=flags("-l -o --length --offset")),
    "split, csplit": Program(
        operands="read", output="summary", value_flags=flags("-l -b -n -a -C -f -p -t")
    ),
    "dd, gdd, dcfldd": Program(),
    "chmod, chown, chgrp": Program(skip=1, output="none"),
    # Programs that copy, move and link.
    "ditto": Program(recursive=True, value_flags=flags("--arch --bom")),
    "cp, gcp": Program(
        value_flags=flags("-t --target-directory --suffix"),
        recursive_flags=flags("-r -R -a --recursive --archive"),
    ),
    "mv, gmv": Program(recursive=True, value_flags=flags("-t -S --target-directory --suffix")),
    "ln, gln": Program(value_flags=flags("-t -S --target-directory --suffix")),
    "install, ginstall": Program(
        value_flags=flags("-t -m -o -g -B -f -h -l -M -N --target-directory --mode --owner --group")
    ),
    "rsync": Program(
        value_flags=flags(
            "-e -f -T -B --rsh --exclude --include --filter --exclude-from --include-from"
            " --files-from --link-dest --chmod --chown --port --bwlimit --timeout --backup-dir"
            " --rsync-path --log-file"
        ),
        recursive_flags=flags("-r -a --recursive --archive"),
        dry_run_flags=flags("-n --dry-run --list-only"),
    ),
    "scp": Program(value_flags=flags("-i -P -o -F -J -l -c -S"), recursive_flags=flags("-r")),
    # Programs that delete.
    "rm, grm": Program(
        operands="delete", output="none", recursive_flags=flags("-r -R --recursive")
    ),
    "unlink": Program(operands="delete", output="none"),
    "rmdir": Program(output="none"),
    "shred, gshred": Program(operands="delete", value_flags=flags("-n -s --iterations --size")),
    "srm, wipe": Program(operands="delete", recursive_flags=flags("-r -R --recursive")),
    "rimraf, del-cli, trash, trash-put": Program(
        operands="delete", recursive=True, dry_run_flags=flags("--dry-run")
    ),
    # Programs that format or partition a disk.
    "mkfs, mke2fs, mkswap, mkdosfs, mkntfs, mkfs.ext, mkfs.xfs, mkfs.btrfs, "
    "mkfs.vfat, mkfs.fat, mkfs.exfat, mkfs.ntfs, mkfs.f2fs, mkfs.msdos, newfs, "
    "newfs_hfs, newfs_apfs, newfs_msdos, blkdiscard": Program(
        operands="overwrite", value_flags=flags("-t -L -b -n -m -E -O -U -T -i -I --type --label")
    ),
    "wipefs": Program(
        value_flags=flags("-o -t"),
        edit_flags=flags("-a --all -o"),
        dry_run_flags=flags("-n --no-act"),
    ),
    "fdisk, sfdisk, gdisk, cfdisk, sgdisk": Program(
        operands="edit", dry_run_flags=flags("-l --list -d --dump -p --print -J --json -s")
    ),
    # Archivers and compressors.
    "tar, gtar, bsdtar": Program(
        value_flags=flags(
            "-f -C -T -X -I -b -g -F -K -N -V --file --directory --exclude --exclude-from"
            " --files-from --strip-components --transform"
        )
    ),
    "zip": Program(value_flags=flags("-P -b -n"), recursive_flags=flags("-r --recurse-paths")),
    "unzip": Program(value_flags=flags("-d -P"), dry_run_flags=flags("-l -t -v -Z")),
    "gzip, bzip2, xz, pigz, lzma, gunzip, bunzip2, unxz": Program(
        value_flags=flags("-S -T --suffix")
    ),
    "zstd, lz4, brotli": Program(operands="read", output="summary", write_flags=flags("-o")),
}

# The rows that write their standard input to their files unchanged.
COPIES_INPUT = frozenset({"tee", "sponge"})
