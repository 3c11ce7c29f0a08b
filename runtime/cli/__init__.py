"""The `rightseat` command, one file for each subcommand."""
