"""HTTP clients: what they fetch, send and save."""

import os

from cpo_plugin.shell.model import Fetch
from cpo_plugin.shell.output import Output, opaque
from cpo_plugin.shell.run import Run
from cpo_plugin.shell.unknowns import as_written

_BODY_FLAGS = ("-d", "--data", "--data-binary", "--data-ascii", "--data-urlencode", "--json")
_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")


def fetch(run: Run, urls: list[str]) -> Output:
    output = opaque()
    for url in urls:
        if url.startswith("file://"):
            output.reads += run.read(url.removeprefix("file://")).reads
        else:
            run.analysis.script.effects.append(Fetch(url=as_written(url), command=run.command))
    return output


def _save(run: Run, output: Output, names: list[str], folder: str | None) -> Output:
    for name in names:
        if name not in ("-", "/dev/stdout"):
            run.write(os.path.join(folder or "", name), "overwrite", content=output)
    return output if not names or "-" in names or "/dev/stdout" in names else Output()


def _file_name(url: str) -> str:
    return url.partition("?")[0].partition("://")[2].partition("/")[2].rpartition("/")[2]


def curl(run: Run) -> Output:
    options = run.options
    urls = options.operands + options.all_of(["--url"])
    output = fetch(run, urls)
    bodies = options.all_of((*_BODY_FLAGS, "--data-raw"))
    sent = [body[1:] for body in options.all_of(_BODY_FLAGS) if body.startswith("@")]
    for field in options.all_of(["-F", "--form"]):
        value = field.partition("=")[2]
        sent += [value[1:].partition(";")[0]] if value.startswith(("@", "<")) else []
    for name in sent + options.all_of(["-T", "--upload-file"]):
        run.read(name).show()
    # A whole file as the body is an upload. One value out of it is how an API key is used.
    Output(reads=[r for r in run.analysis.reads_in(bodies) if r.via in ("cat", "<")]).show()
    if options.has("-K", "--config"):
        run.analysis.mark_incomplete()
    for name in options.all_of(["-c", "--cookie-jar", "-D", "--dump-header"]):
        _save(run, opaque(), [name], None)
    names = options.all_of(["-o", "--output"])
    if options.has("-O", "--remote-name", "--remote-name-all"):
        names += filter(None, map(_file_name, urls))
    return _save(run, output, names, options.value("--output-dir"))


def wget(run: Run) -> Output:
    options = run.options
    output = fetch(run, options.operands)
    for name in options.all_of(["--post-file", "--body-file"]):
        run.read(name).show()
    if options.has("-i", "--input-file"):
        run.analysis.mark_incomplete()
    if names := options.all_of(["-O", "--output-document"]):
        return _save(run, output, names, None)
    folder = options.value("-P", "--directory-prefix") or ""
    for url in [] if options.has("--spider") else options.operands:
        run.write(os.path.join(folder, _file_name(url) or "index.html"), "create")
    return Output()


def httpie(run: Run) -> Output:
    operands = [word for word in run.options.operands if word not in _METHODS]
    output = fetch(run, ["localhost" * url.startswith(":") + url for url in operands[:1]])
    run.stdin.show()
    for item in operands[1:]:
        field, at, name = item.partition("@")
        if at and "=" not in field.rstrip("=") and ":" not in field.rstrip(":="):
            run.read(name).show()
    return _save(run, output, run.options.all_of(["-o", "--output"]), None)
