"""The result folder: everything that a run made, as plain files."""
