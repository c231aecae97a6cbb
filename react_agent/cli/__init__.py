"""The `react-agent` command, with a module for each subcommand."""
