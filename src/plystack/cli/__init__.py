"""The `plystack` command."""
