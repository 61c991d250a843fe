"""A path in each way that it can be written, for rules that match its text."""

from cpo_plugin.events.call import Call
from cpo_plugin.language.values.registry import READS_DISK, Subject, value
from cpo_plugin.paths.pure import as_folder, join, with_tilde, within


@value("path.forms", READS_DISK)
def forms(subject: Subject) -> list[str]:
    """The path as `/absolute`, `~/from/home` and `./from/project`, where those apply, both through
    a link and resolved. A folder's forms end in `/`. Unlike `paths`, a folder stands for itself."""
    found = []
    for path in (subject.event.path, subject.event.alias):
        if path:
            found += _forms_of(subject.call, path)
    return found


@value("command.pathForms", READS_DISK)
def command_forms(subject: Subject) -> list[str]:
    """As `path.forms`, for each of `command.paths`."""
    found = []
    for path in subject.get("command.paths"):
        found += _forms_of(subject.call, path)
    return found


def _forms_of(call: Call, path: str) -> list[str]:
    found = [path]
    home = call.environment.home
    for folder in {home, call.resolve(home)}:
        if within(path, folder):
            found.append(with_tilde(path, folder))
    relative = call.relative(path)
    if relative is not None:
        found.append(join(".", relative))
    if call.is_folder(path):
        return [as_folder(form) for form in found]
    return found
