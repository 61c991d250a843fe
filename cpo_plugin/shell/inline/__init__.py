"""The plain file and process calls in code that is given on the command line."""
