"""The parts of `cpo undo`: finding a call, and showing it."""
