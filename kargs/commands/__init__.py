"""One module for each subcommand, and what they share. Only these and `cli` print or exit."""
