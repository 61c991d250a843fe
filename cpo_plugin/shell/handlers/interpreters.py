"""Python, Node and other interpreters, where the code is part of the command."""

from cpo_plugin.shell import access
from cpo_plugin.shell.handlers.generic import use_files
from cpo_plugin.shell.output import Output, opaque
from cpo_plugin.shell.run import Run


def _code(run: Run, given: str | None, operands: list[str]) -> str | None:
    """The code given by a flag, on standard input, or in a file that this text has written."""
    run.analysis.disk.uncertain = True
    if given is None and operands[:1] in ([], ["-"]):
        given = run.stdin.literal()
    elif given is None:
        path = run.resolve(operands[0])
        if path not in run.analysis.disk.contents:
            return None
        given = access.file_text(run.scope, path or "")
    # Only the plainest calls are recognised, so the code may do more than is reported.
    run.analysis.mark_incomplete()
    return given


def python(run: Run) -> Output:
    args = run.argv[1:]
    code = None
    while args and args[0].startswith("-") and args[0] != "-":
        flag, args = args[0], args[1:]
        letter = next((c for c in flag[1:] if c in "cmWX"), None) if flag[1] != "-" else None
        if letter is None:
            continue
        value = flag.partition(letter)[2]
        value, args = (value, args) if value or not args else (args[0], args[1:])
        if letter == "m":
            return _module(run, value, args)
        if letter == "c":
            code, args = value, ["-c", *args]
            break
    if (code := _code(run, code, args)) is None:
        return opaque(run.stdin.reads)
    from cpo_plugin.shell.inline.python import scan_python

    return scan_python(run, code, args)


def _module(run: Run, name: str, args: list[str]) -> Output:
    if name in ("json.tool", "base64"):
        return use_files(run, [arg for arg in args if not arg.startswith("-")][:1], "read")
    return run.child().invoke([name, *args], run.env)


def node(run: Run) -> Output:
    options = run.options
    for name in options.all_of(["--env-file"]):
        run.read(name)
    given = options.value("-e", "--eval", "-pe") or options.value("-p", "--print")
    if given == "-e" or options.subcommands:  # `node -p -e CODE`, `deno eval CODE`
        given = "".join(options.operands[:1])
    if (code := _code(run, given, options.operands)) is None:
        return opaque(run.stdin.reads)
    from cpo_plugin.shell.inline.tokens import scan_tokens

    return scan_tokens(run, code, prints=options.has("-p", "--print", "-pe"))


def perl(run: Run) -> Output:
    options = run.options
    code = _code(
        run,
        "\n".join(options.all_of(["-r"] if run.command.program == "php" else ["-e", "-E"])) or None,
        options.operands,
    )
    if options.has("-n", "-p", "-i", "-a"):
        return use_files(run, options.files, "read")
    if code is None:
        return opaque(run.stdin.reads)
    from cpo_plugin.shell.inline.tokens import scan_tokens

    return scan_tokens(run, code, prints=False)
