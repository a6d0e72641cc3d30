"""Digests of files, and of plystack's own source."""

import hashlib
from pathlib import Path


def file_md5(path: Path) -> str:
    """As DVC hashes a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()


def source_digest(*packages: str) -> str:
    digest = hashlib.sha256()
    for package in packages:
        for source in sorted((Path(__file__).parent / package).rglob("*.*")):
            if "__pycache__" not in source.parts:
                digest.update(source.read_bytes())
    return digest.hexdigest()[:16]
