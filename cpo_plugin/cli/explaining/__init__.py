"""The parts of `cpo explain`: build a call, judge it without side effects, show the result."""
