"""`cpo scan`: the policies on file writes, tried on a change that git describes."""
