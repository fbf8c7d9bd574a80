"""The command line: a thin module for each command, with `add_arguments(parser)` and `run(args)`."""
