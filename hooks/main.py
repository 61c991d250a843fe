"""Python's way in, as `python -I -S main.py hook|worker|cli ...`.

Isolated mode keeps the cwd and PYTHONPATH off the module path. Skipping `site` saves its time.
"""

import gc
import os
import sys

TYPE_CHECKING = False  # importing `typing` for it would come before the cache of bytecode
if TYPE_CHECKING:
    from collections.abc import Callable

NEEDS_REPAIR = 75


def set_module_path() -> None:
    """Put CPO and its runtime's packages on the module path."""
    root = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    if os.path.basename(root) == "_plugin":  # inside the wheel's package
        root = os.path.dirname(os.path.dirname(root))
    environment = os.path.dirname(os.path.dirname(sys.executable))
    packages = f"{environment}/lib/python3.{sys.version_info.minor}/site-packages"
    if sys.platform == "win32":
        packages = f"{environment}/Lib/site-packages"
    sys.path += [root, packages]
    if not os.path.isdir(f"{packages}/msgspec"):
        import site

        site.main()
    # Where the plugin's folder is read-only, the bytecode is kept with the runtime.
    if not os.access(root, os.W_OK) and not os.path.isdir(f"{root}/cpo_plugin/__pycache__"):
        sys.pycache_prefix = f"{environment}/bytecode"


def load_cold_hook() -> "Callable[[], None]":
    """Import, by the quickest way, what answers one hook in this process."""
    # This process ends after that hook, so collecting garbage only slows its imports.
    gc.disable()
    from cpo_plugin.worker.bytecode import BytecodeCache

    data_folder = os.path.dirname(os.path.dirname(sys.argv[2]))
    cache = BytecodeCache(f"{data_folder}/cache")
    sys.meta_path.insert(0, cache)
    from cpo_plugin.worker import cold

    return lambda: cold.main(cache)


def main() -> int:
    """Run the role that the first argument names, importing only its modules."""
    set_module_path()
    role = sys.argv.pop(1)
    try:
        if role == "cli":
            from cpo_plugin.cli.main import main as entry
        elif role == "worker":
            from cpo_plugin.worker.server import main as entry
        else:
            entry = load_cold_hook()
    except (ImportError, SyntaxError) as error:
        print(f"cpo: {error}", file=sys.stderr)
        return NEEDS_REPAIR
    entry()
    return 0


if __name__ == "__main__":
    sys.exit(main())
