"""The policy language described as data, for `cpo catalog`, `cpo schema` and the docs."""
