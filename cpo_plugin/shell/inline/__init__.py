"""The plain file and process calls in Python or JavaScript given on the command line."""
