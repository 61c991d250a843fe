"""CPO: rules as TOML, enforced on every Claude Code hook."""

import time

__version__ = "0.3.0"

# On a busy machine, a hook's imports alone can take seconds. Its clock counts from here.
LOADED_AT = time.monotonic()
