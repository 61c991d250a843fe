"""`find` and `fd`. The disk is walked only if something is done with the names."""

import os
import re
from functools import partial

from msgspec import Struct

from cpo_plugin.paths.pure import join
from cpo_plugin.shell.globs import TooMany, list_folder
from cpo_plugin.shell.handlers.fanout import run_for_each
from cpo_plugin.shell.handlers.find_expression import NO_DEPTH_LIMIT, Action, Expression
from cpo_plugin.shell.model import Reach
from cpo_plugin.shell.options import Options, parse_options, split_before
from cpo_plugin.shell.output import Output, listing, opaque
from cpo_plugin.shell.run import Run
from cpo_plugin.shell.unknowns import known, unknown_text

# Past either limit, one name stands for all the files below a root.
_MAX_VISITS = 600
_MAX_LISTED = 40
# An option that comes before the roots. BSD's `-f` takes a root, and GNU's `-D` a value.
_LEADING_OPTION = r"-[EHLPXdsx]*f?|-O\d|-D|--"


def find(run: Run) -> Output:
    """Record `find [OPTION…] [ROOT…] [EXPRESSION]`."""
    args = run.argv[1:]
    roots = []
    while args and re.fullmatch(_LEADING_OPTION, args[0]):
        option = args.pop(0)
        if args and option.endswith("f"):
            roots.append(args.pop(0))
        elif args and option == "-D":
            args.pop(0)
    count = 0
    while count < len(args) and not args[count].startswith(("-", "(", "!")):
        count += 1
    roots += args[:count]
    # The values in the expression are no words of the command.
    run.command.words = run.command.words[:count]
    return _Finder(run, roots, Expression(args[count:])).act()


def fd(run: Run) -> Output:
    """Record `fd` as the `find` that takes the same files, or more."""
    args, exec_args = split_before(run.argv[1:], ("-x", "--exec", "-X", "--exec-batch"))
    options = parse_options("fd", args, run.options.entry, run.analysis.programs)
    expression = Expression(_fd_tests(options) + _fd_action(exec_args[1:]))
    return _Finder(run, options.operands[1:], expression).act()


def _fd_tests(options: Options) -> list[str]:
    """Translate fd's pattern and filters into find's tests."""
    max_depth = options.value("-d", "--max-depth") or str(NO_DEPTH_LIMIT)
    words = ["-mindepth", "1", "-maxdepth", max_depth]

    skipped = options.all_of(["-E", "--exclude"])
    if not options.has("-H", "--hidden", "-u"):
        skipped.append(".?*")
    for name in skipped:
        words += ["-name", name, "-prune", "-o"]

    pattern = options.operand(0)
    if options.has("-g", "--glob"):
        words += ["-name", pattern]
    elif pattern.startswith("^"):
        words += ["-iregex", f".*/(?:{pattern[1:]})[^/]*"]
    elif pattern not in ("", "."):
        words += ["-iregex", f".*/[^/]*(?:{pattern})[^/]*"]

    extensions = options.all_of(["-e", "--extension"])
    if extensions:
        choices = "|".join(re.escape(extension.lstrip(".")) for extension in extensions)
        words += ["-iregex", rf".*\.(?:{choices})"]

    # To fd, the type `x` is an executable file, and `e` narrows the others to what is empty.
    letters = {name[:1].replace("x", "f") for name in options.all_of(["-t", "--type"])}
    if "e" in letters:
        words.append("-empty")
    if letters - {"e"}:
        words += ["-type", ",".join(letters - {"e"})]
    return words


def _fd_action(command: list[str]) -> list[str]:
    """Translate the command after `fd -x` into find's action."""
    if not command:
        return ["-print"]
    if any("{}" in word for word in command):
        return ["-exec", *command, ";"]
    return ["-exec", *command, "{}", ";"]


class _Match(Struct):
    """A file, as find would name it, and the actions that it may meet."""

    name: str
    actions: list[Action]


class _Finder:
    """One run of find: an expression, applied to the files below some roots."""

    def __init__(self, run: Run, roots: list[str], expression: Expression) -> None:
        self._run = run
        self._roots = roots or ["."]
        self._expression = expression
        self._matches_by_root: dict[str, list[_Match] | None] = {}

    def act(self) -> Output:
        """Record each of the expression's actions, and return what they print."""
        output = Output()
        for action in self._expression.actions:
            if action.name in ("-print", "-print0"):
                output.extend(listing(partial(self._names, action)))
            elif action.name in ("-ls", "-printf"):
                output.extend(opaque())
            elif action.name == "-delete":
                self._delete(action)
            elif action.name.startswith("-f"):  # `-fprint FILE` and its like
                self._run.write(action.args[0], "overwrite")
            elif len(action.args) > 1:  # a command, and the `;` or `+` that ends it
                output.extend(self._execute(action))
        return output

    def _delete(self, action: Action) -> None:
        """Record `-delete`. It takes a folder only once it is empty, so only files count."""
        for root in self._roots:
            path = self._run.resolve(root)
            if not path or not os.path.isfile(path):
                self._run.write(self._selection(root, action, through_folders=False), "delete")
            elif action in self._expression.visit(root, path, 0).actions:
                self._run.write(root, "delete")

    def _execute(self, action: Action) -> Output:
        """Follow the command of `-exec`, for all the names at once or for each in turn."""
        *command, terminator = action.args
        names = self._names(action)
        if terminator == "+":  # the names take the place of the `{}` before it
            return self._run.child(has_input=False).invoke(command[:-1] + names, self._run.env)
        return run_for_each(self._run, command, "{}", names)

    def _names(self, action: Action) -> list[str]:
        """List the files that meet an action. One name stands for those that can't be listed."""
        names = []
        for root in self._roots:
            if root not in self._matches_by_root:
                self._matches_by_root[root] = self._walk(root)
            matches = self._matches_by_root[root] or []
            listed = [match.name for match in matches if action in match.actions]
            if 0 < len(listed) <= _MAX_LISTED:
                names += listed
            else:
                names.append(self._selection(root, action, through_folders=True))
        return names

    def _walk(self, root: str) -> list[_Match] | None:
        """Find each file that meets any action. None if the tree is unknown or too big to walk."""
        expression = self._expression
        start = self._run.resolve(root)
        if start is None:
            return None
        if not os.path.lexists(start):
            return []
        matches = []
        pending = [(root, start, 0, os.path.isdir(start))]
        for name, path, depth, is_folder in pending:  # grows as it goes
            visit = expression.visit(name, path, depth)
            if visit.actions:
                matches.append(_Match(name, visit.actions))
            if is_folder and not visit.pruned and depth < expression.max_depth:
                entries = self._list(path)
                if entries is None:
                    return None
                for entry in entries:
                    inner = join(name, entry.name)
                    descends = entry.is_dir(follow_symlinks=False)
                    pending.append((inner, entry.path, depth + 1, descends))
            if len(pending) > _MAX_VISITS or len(matches) > _MAX_LISTED * len(expression.actions):
                return None
        return matches

    def _list(self, folder: str) -> list[os.DirEntry[str]] | None:
        """List a folder. None if what find would see there is not known."""
        if not os.access(folder, os.R_OK):  # under sudo, find sees more than we do
            return None
        try:
            return list_folder(self._run.analysis, folder)
        except TooMany:
            return None

    def _selection(self, root: str, action: Action, *, through_folders: bool) -> str:
        """Make one name that stands for all the files below `root` that meet an action.

        With `through_folders`, a file also counts when the action meets a folder that holds it.
        """
        expression = self._expression
        start = self._run.resolve(root)
        if start is None or not known(root):
            return join(root, unknown_text("*", filled=expression.selective))

        def is_selected(path: str) -> bool:
            parts = [part for part in path[len(start) :].split("/") if part]
            for depth in range(len(parts) + 1):
                name = join(root, *parts[:depth])
                visit = expression.visit(name, join(start, *parts[:depth]), depth)
                if action in visit.actions and (through_folders or depth == len(parts)):
                    return True
                if visit.pruned:
                    break
            return False

        return self._run.analysis.selection(root, "*", Reach(test=is_selected))
