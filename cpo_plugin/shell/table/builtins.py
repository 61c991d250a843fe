"""The shell's builtins, and small programs that scripts use to build paths.

Most rows are empty: they only group the names that share a handler.
"""

from cpo_plugin.shell.table.row import Program, flags

ROWS = {
    # Builtins that set variables or arguments.
    "read": Program(value_flags=flags("-a -d -i -n -N -p -t -u")),
    "mapfile, readarray": Program(value_flags=flags("-d -n -O -s -u")),
    "unset": Program(),
    "shift": Program(),
    # Builtins that change the shell's folder or options.
    "cd, chdir, pushd": Program(),
    "popd": Program(),
    "set": Program(),
    "shopt": Program(),
    "setopt, unsetopt": Program(),
    # Builtins that decide what runs next.
    "test, [": Program(single_dash=True),
    "exit, return, break, continue": Program(),
    "eval": Program(),
    "trap": Program(),
    # Builtins that do nothing once their assignments are made.
    "true, :, false, export, local, declare, typeset, readonly": Program(),
    # Builtins whose effect on later commands is not followed.
    "alias, enable, getopts, let": Program(),
    # Printers, whose output can be worked out.
    "echo, print": Program(),
    "printf": Program(),
    "printenv": Program(),
    "pwd": Program(),
    "basename": Program(value_flags=flags("-s")),
    "dirname": Program(),
    "realpath, readlink, grealpath, greadlink": Program(),
}
