"""The command line. Its modules import the engine only when they run, so that `--help` is instant."""
