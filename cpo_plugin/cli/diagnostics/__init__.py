"""The checks that `cpo doctor` makes."""
