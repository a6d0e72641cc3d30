"""Puts a result folder in place whole, or not at all."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from plystack.errors import PlystackError
from plystack.results.folder import ResultFolder


def require_replaceable(folder: ResultFolder) -> None:
    path = folder.path
    if path.exists() and not folder.holds_model and (not path.is_dir() or any(path.iterdir())):
        raise PlystackError(f"{path} holds something other than a plystack result. Choose another --out.")
    if Path.cwd().is_relative_to(path.resolve()):
        raise PlystackError(f"The result would replace the current folder, {path.resolve()}. Choose another --out.")


@contextmanager
def drafted(folder: ResultFolder) -> Iterator[ResultFolder]:
    """The result that it replaces is kept beside it as `.NAME.previous`, and the user's own files are carried over."""
    path = folder.path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{path.name}.draft-", dir=path.parent) as temporary:
        draft = Path(temporary, path.name)
        draft.mkdir()
        yield ResultFolder(draft)
        previous = path.with_name(f".{path.name}.previous")
        if path.exists():
            shutil.rmtree(previous, ignore_errors=True)
            path.rename(previous)
        draft.rename(path)
    ours = ResultFolder(previous).entries
    for entry in previous.iterdir() if previous.is_dir() else ():
        if entry not in ours:
            entry.rename(path / entry.name)
