"""The Python face of plystack."""
