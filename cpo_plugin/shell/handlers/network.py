"""HTTP clients: what they fetch, send and save."""

import os
import re

from cpo_plugin.paths.pure import join
from cpo_plugin.shell.handlers.generic import STDOUT_NAMES
from cpo_plugin.shell.model import Fetch
from cpo_plugin.shell.output import Output, opaque
from cpo_plugin.shell.run import Run
from cpo_plugin.shell.unknowns import as_written

# curl's flags for a request's body, in which `@NAME` stands for a file's content.
_BODY_FLAGS = ("-d", "--data", "--data-binary", "--data-ascii", "--data-urlencode", "--json")
_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")


def fetch(run: Run, urls: list[str]) -> Output:
    """Record a request for each URL, and return the responses. A `file://` URL is a read."""
    response = opaque()
    for url in urls:
        if url.startswith("file://"):
            response.reads += run.read(url.removeprefix("file://")).reads
        else:
            run.analysis.script.effects.append(Fetch(url=as_written(url), command=run.command))
    return response


def _save(run: Run, response: Output, names: list[str], folder: str = "") -> Output:
    """Write a response to the named files, and return what is printed."""
    is_printed = not names
    for name in names:
        if name in STDOUT_NAMES:
            is_printed = True
        else:
            run.write(join(folder, name), "overwrite", content=response)
    if is_printed:
        return response
    return Output()


def _file_name(url: str) -> str:
    """Return the last part of a URL's path, under which a download is saved."""
    without_query = url.partition("?")[0]
    host_and_path = without_query.partition("://")[2]
    path = host_and_path.partition("/")[2]
    return os.path.basename(path)


def curl(run: Run) -> Output:
    """Record curl's requests, uploads and downloads."""
    options = run.options
    urls = options.operands + options.all_of(["--url"])
    response = fetch(run, urls)
    _record_curl_uploads(run)
    if options.has("-K", "--config"):  # a file of further options
        run.analysis.mark_incomplete()
    for name in options.all_of(["-c", "--cookie-jar", "-D", "--dump-header"]):
        _save(run, opaque(), [name])
    names = options.all_of(["-o", "--output"])
    if options.has("-O", "--remote-name", "--remote-name-all"):
        names += [name for name in map(_file_name, urls) if name]
    return _save(run, response, names, options.value("--output-dir") or "")


def _record_curl_uploads(run: Run) -> None:
    """Mark as shown each file that curl sends."""
    options = run.options
    names = [body[1:] for body in options.all_of(_BODY_FLAGS) if body.startswith("@")]
    for field in options.all_of(["-F", "--form"]):  # `NAME=@FILE;type=…`
        value = field.partition("=")[2]
        if value.startswith(("@", "<")):
            names.append(value[1:].partition(";")[0])
    for field in options.all_of(["--data-urlencode"]):  # `NAME@FILE`
        names += re.findall(r"^[^=@]+@(.+)", field)
    names += options.all_of(["-T", "--upload-file"])
    for name in names:
        run.read(name).show(sent=True)

    bodies = options.all_of([*_BODY_FLAGS, "--data-raw"])
    for read in run.analysis.reads_in(bodies):
        # A whole file as the body is an upload. One value out of it is how an API key is used.
        if read.via in ("cat", "<"):
            read.show(sent=True)


def wget(run: Run) -> Output:
    """Record wget's requests, uploads and downloads."""
    options = run.options
    response = fetch(run, options.operands)
    for name in options.all_of(["--post-file", "--body-file"]):
        run.read(name).show(sent=True)
    if options.has("-i", "--input-file"):  # a file of further URLs
        run.analysis.mark_incomplete()
    names = options.all_of(["-O", "--output-document"])
    if names:
        return _save(run, response, names)
    if options.has("--spider"):
        return Output()
    folder = options.value("-P", "--directory-prefix") or ""
    for url in options.operands:
        # wget gives a download another name if its own is taken.
        run.write(join(folder, _file_name(url) or "index.html"), "create")
    return Output()


def httpie(run: Run) -> Output:
    """Record `http [METHOD] URL [ITEM…]`."""
    operands = [word for word in run.options.operands if word not in _METHODS]
    urls = operands[:1]
    if urls and urls[0].startswith(":"):
        urls = ["localhost" + urls[0]]
    response = fetch(run, urls)
    run.stdin.show(sent=True)
    for item in operands[1:]:
        field, at, name = item.partition("@")
        # `field@FILE`, `field=@FILE` and `field:=@FILE` send a file. `to=a@b` does not.
        if at and "=" not in field.rstrip("=") and ":" not in field.rstrip(":="):
            run.read(name).show(sent=True)
    return _save(run, response, run.options.all_of(["-o", "--output"]))
