"""Writes a file whole, or not at all."""

from pathlib import Path
from uuid import uuid4

DRAFT_SUFFIX = ".part"


def write_whole(path: Path, content: bytes) -> None:
    """An earlier file stays as it is until the new one is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid4().hex}{DRAFT_SUFFIX}")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
