"""One module for each command of `cpo`."""
