"""Setting CPO up in each agent, for `cpo install`, `cpo uninstall` and `cpo doctor`."""
