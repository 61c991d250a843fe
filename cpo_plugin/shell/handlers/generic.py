"""Any program, as its table row describes it."""

from cpo_plugin.shell.model import Reach
from cpo_plugin.shell.output import Output, opaque
from cpo_plugin.shell.programs import Use
from cpo_plugin.shell.run import Run
from cpo_plugin.shell.scope import affects_programs

# These run a builtin in the shell itself, so `command cd x` moves it.
_SAME_SHELL = ("command", "builtin", "noglob", "nocorrect")


def by_table(run: Run) -> Output:
    options, row = run.options, run.options.entry.row
    for name in options.all_of(row.load_flags):
        run.read(name)
    if row.wraps or options.has(*row.script_flags):
        for name in options.all_of(row.write_flags):
            run.write(name, "overwrite")
        return wrap(run)
    if row.prints and (not row.print_flags or options.has(*row.print_flags)):
        stream = run.read(row.prints.replace("~", run.scope.home, row.prints.startswith("~/")))
        return Output() if options.has(*row.write_flags) else opaque(stream.reads)
    if row.operands is None:
        run.analysis.disk.uncertain = True
    return use_files(run, options.files, row.operands)


def use_files(run: Run, files: list[str], use: Use | None) -> Output:
    options, row = run.options, run.options.entry.row
    if options.has(*row.edit_flags):
        use = "edit"
    elif use == "overwrite" and options.has(*row.append_flags):
        use = "append"
    recursive = row.recursive or options.has(*row.recursive_flags)
    targets = options.all_of(row.write_flags)
    if row.writes_last and len(files) > 1:
        files, targets = files[:-1], [*targets, files[-1]]
    sources = options.all_of(row.read_flags) + (files if use == "read" else [])
    stream = read_all(run, sources, recursive=recursive)
    passes = row.output in ("content", "sent") and not options.has(*row.quiet_flags)
    reads = stream.reads if passes else []
    if use == "delete":
        delete_all(run, files, recursive=recursive)
    elif use and use != "read":
        content = stream if options.entry.name in ("tee", "sponge") else None
        for name in files:
            run.write(name, use, content=content, recursive=recursive)
    for name in targets:
        if name not in ("-", "/dev/stdout"):
            in_place = run.resolve(name) in [read.path for read in stream.reads]
            run.write(name, "edit" if in_place else "overwrite", content=opaque(reads))
            reads = []
    if row.output == "sent":
        stream.show()
    if row.output == "none" or use == "edit":
        return Output()
    return stream if options.entry.name == "tee" else opaque(reads)


def read_all(run: Run, names: list[str], **facts: object) -> Output:
    """The content of the named files, or with none, standard input."""
    if not names:
        return run.stdin
    stream = Output()
    for name in names:
        stream.extend(run.read(name, **facts))
    return stream


def delete_all(run: Run, names: list[str], *, recursive: bool) -> None:
    """`rm -r dir/*` counts as one deletion of all that is visible in `dir`."""
    rest = {run.scope.absolute(name): name for name in names}
    for folder, visible in run.analysis.star_matches.items() if recursive else ():
        if visible <= rest.keys():
            run.write(folder, "delete", recursive=True, reach=Reach(hidden=run.scope.dotglob))
            rest = {path: name for path, name in rest.items() if path not in visible}
    for name in rest.values():
        run.write(name, "delete", recursive=recursive)


def wrap(run: Run) -> Output:
    options, row = run.options, run.options.entry.row
    scope = run.child()
    if row.remote:
        scope.remote, scope.cwd, scope.exported = True, None, frozenset()
        scope.mounts, scope.remote_cwd = _mounts(run), options.value("-w", "--workdir") or ""
    argv = options.wrapped
    if argv[:1] and argv[0] in row.script_flags:  # `flock FILE -c TEXT`
        return scope.run_code(" ".join(argv[1:]))
    if scripts := options.all_of(row.script_flags):
        return scope.run_code(" ".join([*scripts, *argv]))
    if row.wraps == "script":
        text = " ".join(argv) if argv or not row.remote else run.stdin.literal()
        return scope.run_code(text) if text else opaque()
    env = {} if row.remote else dict(run.env)
    while argv and (argv[0] == "-" or ("=" in argv[0] and argv[0].split("=")[0].isidentifier())):
        name, _, value = argv[0].partition("=")
        if affects_programs(name):
            run.analysis.mark_incomplete()
        env, argv = env | {name: value} if name != "-" else {}, argv[1:]
    if not argv:
        return opaque(run.analysis.reads_in(env.values()) if options.entry.name == "env" else ())
    if run.command.program in _SAME_SHELL:
        outer, run.scope.via = run.scope.via, scope.via
        try:
            return run.scope.invoke(argv, env)
        finally:
            run.scope.via = outer
    if options.entry.name == "npx":
        argv = [argv[0][:1] + argv[0][1:].partition("@")[0], *argv[1:]]
    return scope.invoke(argv, env)


def _mounts(run: Run) -> dict[str, str]:
    pairs = (volume.split(":") for volume in run.options.all_of(["-v", "--volume"]))
    return {
        pair[1].rstrip("/"): path
        for pair in pairs
        if pair[1:] and pair[0].startswith(("/", ".")) and (path := run.resolve(pair[0]))
    }
